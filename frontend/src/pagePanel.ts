import { UUID } from '@lumino/coreutils';
import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';
import { Widget } from '@lumino/widgets';

import { coalesced, describe } from './async';
import type { Client } from './client';
import type { Action, Effect } from './hosting/protocol';
import { announce, View } from './hosting/view';
import type { PageAddress, PageKind } from './request';

// Events tell of saves and runs at once. This catches edits and deletions made outside Jupyter.
const LOOK_AGAIN_MS = 3000;

/** A tab that shows one of the server's pages. */
export class PagePanel extends Widget {
  readonly view: View;
  readonly effectDone = new Signal<this, Effect>(this);
  readonly pathChanged = new Signal<this, void>(this);
  private readonly problem = document.createElement('div');
  private readonly address: PageAddress;
  private readonly poll: Poll;
  private queue = Promise.resolve();

  constructor(
    private readonly client: Client,
    kind: PageKind,
    path: string
  ) {
    super();
    this.address = { kind, path, tab: UUID.uuid4() };
    this.addClass('seatrial-PagePanel');
    const page = document.createElement('div');
    page.className = 'seatrial-PagePanel-page';
    this.problem.className = 'seatrial-problem';
    this.problem.role = 'alert';
    this.node.append(this.problem, page);
    this.view = new View(page, action => this.inTurn(() => this.send(action)));
    client.taskChanged.connect((_, change) => {
      if (kind !== 'task' || change.task !== this.path) {
        return;
      }
      if (change.what === 'moved') {
        this.address.path = change.to;
        this.pathChanged.emit();
      }
      this.refresh();
    }, this);
    // An action carries the settings, which the next check on save should use.
    client.preferencesChanged.connect(() => {
      this.view.act('refresh');
    }, this);
    this.poll = new Poll({
      factory: () => Promise.resolve().then(this.refresh),
      frequency: { interval: LOOK_AGAIN_MS, backoff: false }
    });
  }

  get path(): string {
    return this.address.path;
  }

  override dispose(): void {
    this.poll.dispose();
    super.dispose();
  }

  protected override onAfterShow(): void {
    this.refresh();
  }

  protected override onActivateRequest(): void {
    this.view.focus();
    // A new tab is still empty. Once it has its page, focus goes to the right place in it.
    void this.inTurn(async () => {
      await this.load();
      if (document.activeElement?.parentElement === this.node) {
        this.view.focus();
      }
    });
  }

  private readonly refresh = coalesced(() =>
    this.isVisible ? this.inTurn(() => this.load()) : Promise.resolve()
  );

  /** One request at a time, so that an old page never replaces a newer one. */
  private inTurn(work: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(work).then(
      () => void (this.problem.textContent = ''),
      (error: unknown) => void (this.problem.textContent = `! ${describe(error)}`)
    );
    return this.queue;
  }

  private async load(): Promise<void> {
    this.view.show((await this.client.call('page', this.address)).html);
  }

  private async send(action: Action): Promise<void> {
    const body = { ...this.address, action, settings: this.client.runSettings };
    const { html, effects } = await this.client.call('action', body);
    this.view.show(html);
    for (const effect of effects) {
      announce(effect);
      this.effectDone.emit(effect);
    }
  }
}
