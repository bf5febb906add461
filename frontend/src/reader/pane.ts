import { type Field, isTyping, one } from './dom';
import type { Choice } from './grid';
import { type Draft, LabelForm } from './labelForm';
import type { NewLabel, Source } from './source';
import { Steps } from './steps';

/** What a pane needs of the reader around it. */
export interface Host {
  source: Source;
  /** Changes when a trial takes a step, or ends. */
  readonly version: string;
  /** Labels that are not yet saved, by trial, so that moving on loses none. */
  drafts: Map<string, Draft>;
  /** Do some work, and show why if it fails. */
  attempt: (work: () => Promise<void>) => void;
  save: (label: NewLabel, trialName: string) => Promise<void>;
  companions: (id: string) => Promise<Choice[]>;
  openBeside: (pane: Pane, id: string) => Promise<void>;
}

/** One open trial. */
export class Pane {
  readonly node = document.createElement('div');
  readonly steps: Steps;
  readonly labelForm: LabelForm;
  private readonly search: Field;
  private readonly version: string;

  constructor(
    readonly id: string,
    html: string,
    private readonly host: Host
  ) {
    this.version = host.version;
    this.node.className = 'pane';
    this.node.tabIndex = -1;
    this.node.innerHTML = html;
    const form = one(this.node, '[data-label]') as HTMLFormElement;
    this.labelForm = new LabelForm(form, id, host.drafts, (label, trialName) => {
      host.attempt(() => host.save(label, trialName));
    });
    this.search = one(this.node, '[data-search]') as Field;
    const batch = (number: number): Promise<string> => host.source.page(`steps/${id}/${number}`);
    this.steps = new Steps(one(this.node, '[data-scroller]'), batch, host.attempt);
    this.node.addEventListener('click', this.onClick);
    this.node.addEventListener('keydown', this.onKey);
    this.search.addEventListener('input', this.onSearch);
  }

  /** Whether its trial has run on, and redrawing it would interrupt nobody. */
  get isDueRedrawing(): boolean {
    const isRunning = this.node.querySelector('[data-reload]') !== null;
    const isInUse = this.search.value || this.node.querySelector(':is(input, textarea, select):focus');
    return isRunning && !isInUse && this.version !== this.host.version;
  }

  /** What takes longer than the first screen should: flags come of reading every step. */
  async finish(): Promise<void> {
    one(this.node, '[data-flags]').innerHTML = await this.host.source.page(`flags/${this.id}`);
    const beside = one(this.node, '[data-beside]') as HTMLSelectElement;
    const choices = [
      { id: '', text: 'Side by side with…' },
      ...(await this.host.companions(this.id))
    ];
    beside.replaceChildren(...choices.map(({ id, text }) => new Option(text, id)));
    beside.addEventListener('change', () => {
      const id = beside.value;
      beside.value = '';
      this.host.attempt(() => this.host.openBeside(this, id));
    });
  }

  /** Once `finish` has brought the flags: the first step that one of them points to. */
  async jumpToFlag(): Promise<void> {
    const step = this.node.querySelector<HTMLElement>('[data-jump]')?.dataset.jump;
    if (step) {
      await this.steps.jump(Number(step));
    }
  }

  private readonly onClick = (event: MouseEvent): void => {
    const { fold, jump } = (event.target as HTMLElement).dataset;
    if (fold) {
      this.steps.fold(fold === 'open');
    } else if (jump) {
      this.host.attempt(() => this.steps.jump(Number(jump)));
    }
  };

  private readonly onKey = (event: KeyboardEvent): void => {
    const keys: Record<string, (() => Promise<void>) | undefined> = {
      j: () => this.steps.move(1),
      k: () => this.steps.move(-1),
      Home: () => this.steps.moveToEnd('first'),
      End: () => this.steps.moveToEnd('last')
    };
    const isSearchDone = event.target === this.search && event.key === 'Enter';
    const work = isSearchDone ? keys.j : isTyping(event) ? undefined : keys[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) {
      return;
    } else if (work) {
      event.preventDefault();
      this.host.attempt(work);
    } else if (event.key === '/' && !isTyping(event)) {
      event.preventDefault();
      this.search.focus();
    }
  };

  private readonly onSearch = (): void => {
    const text = this.search.value;
    this.host.attempt(async () => {
      const found = await this.steps.search(text);
      if (found !== null) {
        one(this.node, '[data-count]').textContent = text.trim() && `Steps that match: ${found}`;
      }
    });
  };
}
