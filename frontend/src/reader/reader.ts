import { shareKeys } from '../hosting/notebook';
import { all, download, type Field, isTyping, one, valueOf } from './dom';
import { type Choice, companions, filterGrid } from './grid';
import { type Draft, lastLabeller, rememberLabeller } from './labelForm';
import { type Host, Pane } from './pane';
import type { Label, NewLabel, Source, Status } from './source';

const FOLLOW_MS = 2000;
const LABELS_FORMAT_VERSION = 1;

/** Where a link leads: to a trial, perhaps at a step, and perhaps with another beside it. */
interface Link {
  id: string;
  step?: string;
  beside?: string;
}

/** Shows a job's pages, wherever they come from. Its templates: `views/templates/reader`. */
export class Reader implements Host {
  readonly node = document.createElement('div');
  readonly drafts = new Map<string, Draft>();
  private status: Status = { version: '', running: false, growth: 0, labels: [], user: '' };
  private tab = 'grid';
  private panes: Pane[] = [];
  /** What Next goes through: the links of the list in which one was clicked. */
  private queue: Link[] = [];
  private grid: Promise<string> | undefined;
  /** Counts moves between pages, so that a slow page never replaces a later one. */
  private moves = 0;
  private isDisposed = false;
  /** Until the user turns to it, the keyboard stays with whatever is around it. */
  private isTouched = false;

  constructor(
    host: HTMLElement,
    readonly source: Source,
    opened: string[] = []
  ) {
    this.node.className = 'reader';
    this.node.tabIndex = -1;
    this.node.textContent = 'Reading the job…';
    host.attachShadow({ mode: 'open' }).append(this.node);
    shareKeys(host);
    this.node.addEventListener('click', this.onClick);
    this.node.addEventListener('focusin', () => (this.isTouched = true));
    this.node.addEventListener('input', this.onInput);
    this.node.addEventListener('keydown', this.onKey);
    this.attempt(() => this.start(opened));
  }

  get version(): string {
    return `${this.status.version} ${this.status.growth}`;
  }

  dispose(): void {
    this.isDisposed = true;
  }

  readonly attempt = (work: () => Promise<unknown>): void => {
    work().catch((error: unknown) => {
      const place = this.node.querySelector('[data-problem]') ?? this.node;
      place.textContent = `! ${error instanceof Error ? error.message : String(error)}`;
      this.node.ariaBusy = 'false';
    });
  };

  async save(label: NewLabel, trialName: string): Promise<void> {
    await this.source.save(label, trialName);
    this.status.user = label.by;
    rememberLabeller(label.by);
    const draft = this.drafts.get(label.id);
    if (draft?.note === label.note && draft.verdict === label.verdict) {
      this.drafts.delete(label.id);
    }
    await this.catchUp();
  }

  async companions(id: string): Promise<Choice[]> {
    const grid = document.createElement('template');
    grid.innerHTML = await this.gridPage();
    return companions(grid.content, id);
  }

  async openBeside(kept: Pane, id: string): Promise<void> {
    const pane = new Pane(id, await this.source.page(`trial/${id}`), this);
    this.showPanes([kept, pane]);
    await pane.finish();
  }

  private get page(): HTMLElement {
    return one(this.node, '[data-page]');
  }

  private async start([first, second]: string[]): Promise<void> {
    this.status = await this.source.status();
    this.status.user = lastLabeller() ?? this.status.user;
    this.node.innerHTML = await this.source.page('frame');
    this.follow();
    await this.showTab('grid');
    if (first) {
      await this.open({ id: first, beside: second });
    }
  }

  private readonly follow = (): void => {
    one(this.node, '[data-following]').hidden = !this.status.running;
    if (this.status.running && !this.isDisposed) {
      setTimeout(() => {
        const isSeen = this.node.offsetHeight > 0 && !document.hidden;
        const looked = isSeen ? this.catchUp() : Promise.resolve();
        this.attempt(() => looked.finally(this.follow));
      }, FOLLOW_MS);
    }
  };

  private async catchUp(): Promise<void> {
    const before = this.status;
    this.status = { ...(await this.source.status()), user: before.user };
    if (this.status.version !== before.version) {
      this.grid = undefined;
      // Redrawing another page would fold what is being read. It is fresh when next chosen.
      if (this.tab === 'grid' || this.tab === 'stats') {
        await this.draw(this.tab, this.moves);
      }
    }
    await Promise.all(this.panes.filter(pane => pane.isDueRedrawing).map(this.redraw));
    this.showLabels();
  }

  private readonly redraw = async (old: Pane): Promise<void> => {
    const html = await this.source.page(`trial/${old.id}`);
    if (!this.panes.includes(old) || !old.isDueRedrawing) {
      return;
    }
    const pane = new Pane(old.id, html, this);
    const [place, hadFocus] = [old.steps.place, old.node.matches(':focus-within')];
    old.node.replaceWith(pane.node);
    this.panes = this.panes.map(other => (other === old ? pane : other));
    one(pane.node, '[data-next]').hidden = !this.after(pane);
    if (hadFocus) {
      pane.node.focus({ preventScroll: true });
    }
    await pane.steps.returnTo(place);
    await pane.finish();
  };

  private gridPage(): Promise<string> {
    this.grid ??= this.source.page('grid').catch((error: unknown) => {
      this.grid = undefined;
      throw error;
    });
    return this.grid;
  }

  private beginMove(): number {
    one(this.node, '[data-problem]').textContent = '';
    this.node.ariaBusy = 'true';
    return ++this.moves;
  }

  private async showTab(tab: string): Promise<void> {
    if (await this.draw(tab, this.beginMove())) {
      this.showPanes([]);
      this.page.scrollTop = 0;
      await this.compare();
    }
  }

  private async draw(tab: string, move: number): Promise<boolean> {
    const html = await (tab === 'grid'
      ? this.gridPage()
      : this.source.page(tab === 'compare' ? 'sides' : tab));
    if (move !== this.moves) {
      return false;
    }
    replaceKeepingFields(this.page, html);
    this.tab = tab;
    all(this.node, '[data-tab]').forEach(b => (b.ariaCurrent = String(b.dataset.tab === tab)));
    this.showLabels();
    return true;
  }

  /** The name of the page that shows the tab's result. */
  private get resultName(): string {
    const sides = ['control', 'treatment'].map(name => valueOf(this.page, name));
    return this.tab === 'compare' ? ['compare', ...sides].join('/') : this.tab;
  }

  private async compare(): Promise<void> {
    const place = this.page.querySelector('[data-comparison]');
    if (place) {
      const move = this.beginMove();
      place.replaceChildren();
      const html = await this.source.page(this.resultName);
      if (move === this.moves) {
        place.innerHTML = html;
        this.node.ariaBusy = 'false';
      }
    }
  }

  private async open({ id, step, beside }: Link, isNext = false): Promise<void> {
    const move = this.beginMove();
    const ids = beside && beside !== id ? [id, beside] : [id];
    const pages = await Promise.all(ids.map(each => this.source.page(`trial/${each}`)));
    if (move !== this.moves) {
      return;
    }
    const panes = ids.map((each, place) => new Pane(each, pages[place] ?? '', this));
    this.showPanes(panes);
    if (step) {
      await panes[0]?.steps.jump(Number(step));
    }
    await Promise.all(panes.map(pane => pane.finish()));
    if (isNext && !step) {
      await panes[0]?.jumpToFlag();
    }
  }

  private showPanes(panes: Pane[]): void {
    const holder = one(this.node, '[data-panes]');
    const closed = this.panes.filter(pane => !panes.includes(pane));
    closed.forEach(pane => {
      pane.node.remove();
    });
    holder.append(...panes.filter(pane => !this.panes.includes(pane)).map(pane => pane.node));
    this.panes = panes;
    holder.hidden = !panes.length;
    // Not `hidden`, which would lose its place in a long list.
    this.page.inert = panes.length > 0;
    panes.forEach(pane => (one(pane.node, '[data-next]').hidden = !this.after(pane)));
    this.showLabels();
    this.node.ariaBusy = 'false';
    const opener =
      closed[0] && this.page.querySelector<HTMLElement>(`[data-open="${closed[0].id}"]`);
    if (this.isTouched) {
      (panes.at(-1)?.node ?? opener)?.focus({ preventScroll: true });
    }
  }

  private after(pane: Pane): Link | undefined {
    const place = this.queue.findIndex(link => link.id === pane.id || link.beside === pane.id);
    return place < 0 ? undefined : this.queue[place + 1];
  }

  private showLabels(): void {
    const byTrial = new Map<string | undefined, Label[]>();
    this.status.labels.forEach(label =>
      byTrial.set(label.id, [...(byTrial.get(label.id) ?? []), label])
    );
    const verdicts = (id?: string): string =>
      (byTrial.get(id) ?? []).map(l => l.verdict).join(', ');
    all(this.page, '[data-verdicts]').forEach(
      place => (place.textContent = verdicts(place.dataset.verdicts))
    );
    for (const cell of all(this.page, '.try').filter(cell => byTrial.has(cell.dataset.open))) {
      cell.dataset.labelled = verdicts(cell.dataset.open);
    }
    for (const pane of this.panes) {
      pane.labelForm.show(byTrial.get(pane.id) ?? [], this.status.user);
    }
    one(this.node, '[data-download=labels]').hidden = !this.source.unsaved?.().length;
    if (this.tab === 'grid') {
      filterGrid(this.page);
    }
  }

  private async download(what: string): Promise<void> {
    if (what === 'csv') {
      download(`seatrial-${this.tab}.csv`, await this.source.page(`csv/${this.resultName}`));
      return;
    }
    const labels = this.source.unsaved?.() ?? [];
    const lines = labels.map(label => JSON.stringify({ version: LABELS_FORMAT_VERSION, ...label }));
    download('labels.jsonl', `${lines.join('\n')}\n`);
  }

  private paneOf(event: Event): Pane | undefined {
    return this.panes.find(pane => pane.node.contains(event.target as Node));
  }

  private openNext(pane: Pane): void {
    const link = this.after(pane);
    if (link) {
      this.attempt(() => this.open(link, true));
    }
  }

  private readonly onClick = (event: MouseEvent): void => {
    const target = event.target as HTMLElement;
    const { tab, open, download: wanted } = target.dataset;
    const pane = this.paneOf(event);
    if (tab) {
      this.attempt(() => this.showTab(tab));
    } else if (wanted) {
      this.attempt(() => this.download(wanted));
    } else if (open) {
      const list = target.closest('[data-queue], details') ?? this.page;
      const links = all(list, '[data-open]:not([hidden])').map(linkOf);
      this.queue = [...new Map(links.map(link => [link.id, link])).values()];
      this.attempt(() => this.open(linkOf(target)));
    } else if (pane && target.matches('[data-close]')) {
      this.showPanes(this.panes.filter(other => other !== pane));
    } else if (pane && target.matches('[data-next]')) {
      this.openNext(pane);
    } else if (pane && target.matches('[data-reload]')) {
      this.attempt(() => this.open({ id: pane.id }));
    }
  };

  private readonly onInput = (event: Event): void => {
    if (!(event.target as Element).matches('[data-keep]')) {
      return;
    } else if (this.tab === 'grid') {
      filterGrid(this.page);
    } else {
      this.attempt(() => this.compare());
    }
  };

  private readonly onKey = (event: KeyboardEvent): void => {
    const pane = this.paneOf(event);
    if (!pane || event.ctrlKey || event.metaKey || event.altKey) {
      return;
    } else if (event.key === 'Escape' && isTyping(event)) {
      pane.node.focus({ preventScroll: true });
    } else if (event.key === 'Escape') {
      this.showPanes(this.panes.filter(other => other !== pane));
    } else if (event.key === 'n' && !isTyping(event)) {
      this.openNext(pane);
    }
  };
}

function linkOf({ dataset }: HTMLElement): Link {
  return { id: dataset.open ?? '', step: dataset.step, beside: dataset.with };
}

/** A page may be redrawn under the user's hands. Filters keep their values and their focus. */
function replaceKeepingFields(page: HTMLElement, html: string): void {
  const fields = all(page, '[data-keep]') as Field[];
  const focused = fields.find(field => field.matches(':focus'));
  const top = page.scrollTop;
  page.innerHTML = html;
  for (const old of fields) {
    const field = page.querySelector<Field>(`[name="${old.name}"]`);
    if (field) {
      field.value = old.value;
      if (old === focused) {
        field.focus({ preventScroll: true });
      }
    }
  }
  page.scrollTop = top;
}
