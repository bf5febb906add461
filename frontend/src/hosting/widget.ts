/** The module that anywidget loads. `notebook/page_widget.py` is the other side. */

import { hideSavedCopy, shareKeys } from './notebook';
import type { Action, Effect } from './protocol';
import { announce, View } from './view';

interface Traits {
  _html: string;
  _saved_class?: string;
  /** A trait and not a message, since not every host of widgets passes messages on. */
  _action: Action & { id: string };
  /** Raised whenever the files behind the page may have changed. */
  _stale: number;
  _reply: { id: string; effects: Effect[] };
}

interface Model {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void;
  save_changes(): void;
  on(event: string, listener: () => void): void;
}

function render({ model, el }: { model: Model; el: HTMLElement }): () => void {
  // One widget can be shown twice. Only the view that asked carries out the reply.
  const asked = new Map<string, () => void>();
  const view = new View(el.appendChild(document.createElement('div')), action => {
    const id = Math.random().toString(36);
    model.set('_action', { ...action, id });
    model.save_changes();
    return new Promise(answered => asked.set(id, answered));
  });
  shareKeys(el);
  hideSavedCopy(el, model.get('_saved_class'));
  el.classList.add('st-widget');
  view.show(model.get('_html'));
  model.on('change:_html', () => {
    view.show(model.get('_html'));
  });
  model.on('change:_reply', () => {
    const { id, effects } = model.get('_reply');
    // An action that a later one overtook gets no reply of its own.
    for (const answered of asked.values()) {
      answered();
    }
    if (asked.delete(id)) {
      effects.forEach(announce);
    }
  });
  const lookAgain = (): void => {
    model.set('_stale', model.get('_stale') + 1);
    model.save_changes();
  };
  el.addEventListener('pointerenter', lookAgain);
  document.addEventListener('seatrial:saved', lookAgain);
  return () => {
    document.removeEventListener('seatrial:saved', lookAgain);
  };
}

export default { render };
