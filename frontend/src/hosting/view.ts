import morphdom from 'morphdom';

import type { Action, Effect } from './protocol';

const CLICKABLE = '[data-action]:not(form), [data-file]';
const ALWAYS_SENT = '[data-always-sent]';
const POLL_MS = 1000;

/**
 * Shows the HTML of a server-rendered page, in JupyterLab or in a widget. The HTML has no script:
 *
 * - `data-action` names what a button or form asks for. Its other `data-` attributes, and a
 *   form's inputs, are the action's fields.
 * - `data-always-sent` makes an input a field of every action. A change asks for `refresh`.
 * - `data-file` and `data-line` make any element open that place.
 * - `data-key` keeps an element the same one when its neighbours come and go.
 * - `data-sheet` takes the focus while it is there, and Escape asks for the action `back`.
 * - `data-poll` asks for the action that it names, each second for as long as it is there.
 * - `data-repeats` marks a button that is meant to be clicked quickly. Any other takes a double
 *   click as one, and none asks for the same thing again before it has its answer.
 * - `data-first-focus` is where the focus goes in a page or a sheet.
 */
export class View {
  private html = '';
  private opener: HTMLElement | null = null;
  private poller?: number;
  private readonly unanswered = new Set<string>();

  constructor(
    private readonly node: HTMLElement,
    private readonly send: (action: Action) => Promise<void>
  ) {
    node.tabIndex = -1;
    node.addEventListener('click', this.onClick);
    node.addEventListener('submit', this.onSubmit);
    node.addEventListener('keydown', this.onKey);
    node.addEventListener('change', this.onChange);
  }

  /** Change only what differs, so that focus, scrolling, open sections and typing survive. */
  show(html: string): void {
    if (html === this.html) {
      return;
    }
    this.html = html;
    const focused = document.activeElement;
    const sheetBefore = this.sheet();
    morphdom(this.node, parse(html), {
      childrenOnly: true,
      getNodeKey: node => (node instanceof HTMLElement ? node.dataset.key : undefined),
      onBeforeElUpdated: keepUserState
    });
    if (focused instanceof HTMLElement && (this.node.contains(focused) || !focused.isConnected)) {
      this.moveFocus(focused, sheetBefore);
    }
    this.keepPolling();
  }

  act(name: string, fields: Record<string, string> = {}): void {
    const key = JSON.stringify([name, fields]);
    if (this.unanswered.has(key)) {
      return;
    }
    const unsaved: string[] = [];
    document.dispatchEvent(new CustomEvent('seatrial:list-unsaved', { detail: unsaved }));
    this.unanswered.add(key);
    void this.send({ name, fields, unsaved }).finally(() => this.unanswered.delete(key));
  }

  focus(): void {
    const part = this.sheet() ?? this.node;
    (part.querySelector<HTMLElement>('[data-first-focus]') ?? part).focus();
  }

  private keepPolling(): void {
    window.clearTimeout(this.poller);
    const name = this.node.querySelector<HTMLElement>('[data-poll]')?.dataset.poll;
    if (name) {
      this.poller = window.setTimeout(() => {
        if (this.node.isConnected) {
          this.act(name);
          this.keepPolling();
        }
      }, POLL_MS);
    }
  }

  private sheet(): HTMLElement | null {
    return this.node.querySelector('[data-sheet]');
  }

  private moveFocus(focused: HTMLElement, sheetBefore: HTMLElement | null): void {
    const sheet = this.sheet();
    if (sheet && sheet !== sheetBefore) {
      this.opener = sheetBefore ? this.opener : focused;
      this.focus();
    } else if (sheetBefore && !sheet && this.opener?.isConnected) {
      this.opener.focus();
    } else if (!focused.isConnected || focused.matches(':disabled')) {
      this.node.focus({ preventScroll: true });
    }
  }

  private readonly onClick = (event: MouseEvent): void => {
    const clicked = event.target as Element;
    // The first click may have changed the page, and put another button under the second.
    if (event.detail > 1 && clicked.closest('button:not([data-repeats])')) {
      event.preventDefault();
      return;
    }
    const target = clicked.closest<HTMLElement>(CLICKABLE);
    // Dragging over a line to copy it also ends in a click.
    if (target && (target.dataset.action !== undefined || getSelection()?.isCollapsed !== false)) {
      this.actOn(target);
    }
  };

  private readonly onChange = (event: Event): void => {
    if ((event.target as Element).matches(ALWAYS_SENT)) {
      this.act('refresh', this.alwaysSent());
    }
  };

  private readonly onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    const form = event.target as HTMLFormElement;
    const inputs: Record<string, string> = {};
    new FormData(form).forEach((value, name) => (inputs[name] = value as string));
    this.actOn(form, inputs);
  };

  private readonly onKey = (event: KeyboardEvent): void => {
    const target = event.target as HTMLElement;
    const isEnter = event.key === 'Enter' && !event.isComposing;
    if (event.key === 'Escape' && this.sheet()) {
      this.act('back');
    } else if (isEnter && target.role === 'link') {
      this.actOn(target);
    } else if (isEnter && target instanceof HTMLInputElement) {
      // In a notebook's cell, JupyterLab keeps the browser from doing this itself.
      event.preventDefault();
      target.form?.requestSubmit();
      this.onChange(event);
    }
  };

  private actOn(element: HTMLElement, inputs: Record<string, string> = {}): void {
    const { action = 'open', ...fields } = element.dataset as Record<string, string>;
    this.act(action, { ...this.alwaysSent(), ...fields, ...inputs });
  }

  private alwaysSent(): Record<string, string> {
    const inputs = [...this.node.querySelectorAll<HTMLInputElement>(ALWAYS_SENT)];
    return Object.fromEntries(inputs.map(input => [input.name, input.value]));
  }
}

export function announce(effect: Effect): void {
  document.dispatchEvent(new CustomEvent('seatrial:effect', { detail: effect }));
}

function parse(html: string): HTMLElement {
  const page = document.createElement('div');
  page.innerHTML = html;
  page.querySelectorAll<HTMLElement>('[data-file]:not(button)').forEach(place => {
    place.tabIndex = 0;
    place.role = 'link';
  });
  return page;
}

function keepUserState(shown: HTMLElement, next: HTMLElement): boolean {
  if (shown instanceof HTMLDetailsElement && next instanceof HTMLDetailsElement) {
    next.open = shown.open;
  }
  if (shown instanceof HTMLSelectElement) {
    return !shown.isEqualNode(next);
  }
  const isSameInput =
    shown instanceof HTMLInputElement && shown.getAttribute('name') === next.getAttribute('name');
  return !isSameInput;
}
