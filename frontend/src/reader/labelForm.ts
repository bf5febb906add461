import { all, type Field, one } from './dom';
import type { Label, NewLabel } from './source';

export type Draft = Pick<NewLabel, 'verdict' | 'note'>;

const NAME_KEY = 'seatrial-labeller';

/** A trial's "Your verdict". It shows the labeller's draft, or else what they last saved. */
export class LabelForm {
  private labels: Label[] = [];

  constructor(
    private readonly form: HTMLFormElement,
    private readonly id: string,
    private readonly drafts: Map<string, Draft>,
    save: (label: NewLabel, trialName: string) => void
  ) {
    form.addEventListener('input', event => {
      if (event.target === this.field('by')) {
        this.fill();
      } else {
        drafts.set(id, { verdict: this.field('verdict').value, note: this.field('note').value });
      }
    });
    form.addEventListener('submit', event => {
      event.preventDefault();
      const fields = Object.fromEntries(new FormData(form)) as Omit<NewLabel, 'id'>;
      save({ ...fields, by: fields.by.trim(), id }, form.dataset.name ?? '');
    });
  }

  show(labels: Label[], user: string): void {
    this.labels = labels;
    if (!this.field('by').matches(':focus')) {
      this.field('by').value ||= user;
    }
    this.fill();
    const items = labels.map(label => {
      const item = document.createElement('li');
      item.textContent = `${label.verdict}, by ${label.by} (${label.by_kind}). ${label.note}`;
      return item;
    });
    one(this.form, '[data-labels]').replaceChildren(...items);
  }

  private fill(): void {
    const name = this.field('by').value.trim();
    const own = this.labels.find(label => label.by === name && label.by_kind === 'person');
    const shown = this.drafts.get(this.id) ?? own;
    this.field('note').value = shown?.note ?? '';
    for (const button of all(this.form, '[name=verdict]') as HTMLInputElement[]) {
      button.checked = button.value === shown?.verdict;
    }
  }

  private field(name: string): Field {
    return this.form.elements.namedItem(name) as Field;
  }
}

/** The name that this browser last labelled under, which outlasts a reload. */
export function lastLabeller(): string | null {
  try {
    return localStorage.getItem(NAME_KEY);
  } catch {
    return null; // Some browsers give a local file no storage.
  }
}

export function rememberLabeller(name: string): void {
  try {
    localStorage.setItem(NAME_KEY, name);
  } catch {
    // The name is then asked for again after a reload.
  }
}
