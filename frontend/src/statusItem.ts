import { Poll } from '@lumino/polling';
import { Widget } from '@lumino/widgets';

import { coalesced, describe } from './async';
import type { Client } from './client';
import type { Status } from './request';

const LOOK_AGAIN_MS = 10_000;

/** The engine and the running trials, in the status bar. */
export class StatusItem extends Widget {
  constructor(
    private readonly client: Client,
    onClick: () => void
  ) {
    super({ node: document.createElement('button') });
    this.addClass('seatrial-StatusItem');
    this.node.addEventListener('click', onClick);
    const refresh = coalesced(() => this.refresh());
    client.taskChanged.connect(refresh);
    client.preferencesChanged.connect(refresh);
    new Poll({
      factory: () => Promise.resolve().then(refresh),
      frequency: { interval: LOOK_AGAIN_MS, backoff: false }
    });
  }

  private async refresh(): Promise<void> {
    try {
      const status = await this.client.status();
      this.say(`${status.engine ?? '! no engine'} · ${activity(status)}`, status.problem);
    } catch (error) {
      this.say('! no answer', describe(error));
    }
  }

  private say(text: string, problem: string | null): void {
    this.node.textContent = `Seatrial: ${text}`;
    this.node.title = problem ?? 'The engine that runs trials. Click to show the tasks.';
  }
}

function activity({ tasks_running: tasks, trials_running: trials }: Status): string {
  if (trials) {
    return `${trials} ${trials === 1 ? 'trial' : 'trials'} running`;
  }
  return tasks ? 'checking' : 'idle';
}
