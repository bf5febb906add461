/** The module that anywidget loads. `notebook/reader_widget.py` is the other side. */

import { hideSavedCopy } from '../hosting/notebook';
import { Reader } from './reader';
import { liveSource, type NewLabel } from './source';

interface Traits {
  _opened: string[];
  _saved_class?: string;
  /** A trait and not a message, since not every host of widgets passes messages on. */
  _request: { id: string; page: string; label: NewLabel | null };
  _reply: { id: string; text?: string; error?: string };
}

interface Model {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void;
  save_changes(): void;
  on(event: string, listener: () => void): void;
  off(event: string, listener: () => void): void;
}

function ask(model: Model, page: string, label: NewLabel | null): Promise<string> {
  return new Promise((resolve, reject) => {
    const id = Math.random().toString(36);
    const onReply = (): void => {
      const reply = model.get('_reply');
      if (reply.id === id) {
        model.off('change:_reply', onReply);
        if (reply.text === undefined) {
          reject(new Error(reply.error));
        } else {
          resolve(reply.text);
        }
      }
    };
    model.on('change:_reply', onReply);
    model.set('_request', { id, page, label });
    model.save_changes();
  });
}

export default function widget(): { render(view: { model: Model; el: HTMLElement }): () => void } {
  // A trait holds one request, so all the views of a widget take turns.
  let turn: Promise<unknown> = Promise.resolve();
  return {
    render({ model, el }) {
      const source = liveSource((page, label) => {
        const answer = turn.then(() => ask(model, page, label));
        turn = answer.catch(() => undefined);
        return answer;
      });
      const host = el.appendChild(document.createElement('div'));
      host.style.cssText = 'height:min(640px,100vh - 200px);resize:vertical;overflow:hidden;border:1px solid #8885';
      hideSavedCopy(el, model.get('_saved_class'));
      const reader = new Reader(host, source, model.get('_opened'));
      return () => {
        reader.dispose();
      };
    }
  };
}
