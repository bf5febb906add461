import { all, one } from './dom';

const STEP = '[data-number]';
const HIGHLIGHT = 'seatrial-found';
const END_PIXELS = 8;
const MOST_HIGHLIGHTS = 2000;

/** How far somebody has read, and what they have folded. */
export interface Place {
  loaded: number;
  /** Null at the end, which then stays in sight as steps arrive. */
  top: number | null;
  open: Map<string | undefined, boolean>;
}

/** A trajectory's steps. They arrive in batches, as scrolling, searching or a key needs them. */
export class Steps {
  private readonly list: HTMLElement;
  private readonly batches: number;
  private loaded = 1;
  private loading = Promise.resolve();
  private current: HTMLElement | undefined;
  private isOpen: boolean | undefined;
  private words = '';

  constructor(
    private readonly scroller: HTMLElement,
    private readonly batch: (number: number) => Promise<string>,
    attempt: (work: () => Promise<void>) => void
  ) {
    this.list = one(scroller, '[data-steps]');
    this.batches = Number(scroller.dataset.batches);
    const end = one(scroller, '[data-end]');
    const nearEnd = new IntersectionObserver(
      entries => {
        if (entries.some(entry => entry.isIntersecting) && !this.isWhole) {
          nearEnd.unobserve(end);
          attempt(async () => {
            await this.loadMore();
            nearEnd.observe(end); // It reports afresh, in case the end is still in sight.
          });
        }
      },
      { root: scroller, rootMargin: '800px' }
    );
    nearEnd.observe(end);
    scroller.addEventListener('focusin', event => {
      this.current = (event.target as Element).closest<HTMLElement>(STEP) ?? this.current;
    });
  }

  async move(by: 1 | -1): Promise<void> {
    const find = (): HTMLElement | undefined => {
      const shown = this.shown();
      return shown[this.current ? shown.indexOf(this.current) + by : 0];
    };
    if (by === 1 && !find()) {
      await this.loadMore();
    }
    this.focus(find());
  }

  async moveToEnd(end: 'first' | 'last'): Promise<void> {
    if (end === 'last') {
      await this.loadUntil(() => false);
    }
    this.focus(this.shown().at(end === 'first' ? 0 : -1));
  }

  async jump(number: number): Promise<void> {
    const find = (): HTMLDetailsElement | null =>
      this.list.querySelector(`[data-number="${number}"]`);
    await this.loadUntil(() => find() !== null);
    await this.loadMore(); // With too little below it, a step cannot be scrolled to the top.
    const step = find();
    if (step) {
      step.hidden = false;
      step.open = true;
      this.focus(step);
    }
  }

  fold(isOpen: boolean): void {
    this.isOpen = isOpen;
    all(this.list, STEP).forEach(step => step.toggleAttribute('open', isOpen));
  }

  /** Show only the steps that hold some words. Gives their number, or null if overtaken. */
  async search(text: string): Promise<number | null> {
    const words = (this.words = text.trim().toLowerCase());
    await this.loadUntil(() => !this.words);
    if (words !== this.words) {
      return null;
    }
    all(this.list, STEP).forEach(step => {
      step.hidden = !step.textContent.toLowerCase().includes(words);
    });
    const shown = this.shown();
    this.current = undefined;
    this.highlight(words ? shown : [], words);
    return shown.length;
  }

  get place(): Place {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    const isAtEnd = this.isWhole && scrollTop + clientHeight >= scrollHeight - END_PIXELS;
    const steps = all(this.list, STEP);
    const open = new Map(steps.map(step => [step.dataset.number, step.hasAttribute('open')]));
    return { loaded: this.loaded, top: isAtEnd ? null : scrollTop, open };
  }

  async returnTo({ loaded, top, open }: Place): Promise<void> {
    await this.loadUntil(() => top !== null && this.loaded >= loaded);
    for (const step of all(this.list, STEP).filter(step => open.has(step.dataset.number))) {
      step.toggleAttribute('open', open.get(step.dataset.number));
    }
    this.scroller.scrollTop = top ?? this.scroller.scrollHeight;
  }

  private get isWhole(): boolean {
    return this.loaded >= this.batches;
  }

  private shown(): HTMLElement[] {
    return all(this.list, `${STEP}:not([hidden])`);
  }

  private focus(step: HTMLElement | undefined): void {
    if (step) {
      one(step, 'summary').focus({ preventScroll: true });
      // Not scrollIntoView, which would move the notebook around the reader too.
      const offset = step.getBoundingClientRect().top - this.scroller.getBoundingClientRect().top;
      this.scroller.scrollTop += offset - 4;
    }
  }

  private async loadUntil(isEnough: () => boolean): Promise<void> {
    while (!this.isWhole && !isEnough()) {
      await this.loadMore();
    }
  }

  /** One batch at a time, so that they stay in order. */
  private loadMore(): Promise<void> {
    const next = async (): Promise<void> => {
      if (!this.isWhole) {
        const holder = document.createElement('div');
        holder.innerHTML = await this.batch(this.loaded);
        if (this.isOpen !== undefined) {
          all(holder, STEP).forEach(step => step.toggleAttribute('open', this.isOpen));
        }
        this.list.append(holder);
        this.loaded += 1;
      }
    };
    this.loading = this.loading.then(next, next);
    return this.loading;
  }

  private highlight(steps: HTMLElement[], words: string): void {
    const ranges: Range[] = [];
    for (const step of steps) {
      const texts = document.createTreeWalker(step, NodeFilter.SHOW_TEXT);
      while (ranges.length < MOST_HIGHLIGHTS && texts.nextNode()) {
        const found = rangesOf(texts.currentNode as Text, words);
        if (found.length) {
          unfoldAround(texts.currentNode.parentElement);
          ranges.push(...found.slice(0, MOST_HIGHLIGHTS));
        }
      }
    }
    scrollWithinBlocks(ranges);
    if ('highlights' in CSS) {
      CSS.highlights.set(HIGHLIGHT, new Highlight(...ranges));
    }
  }
}

/** A long text scrolls within its step: bring the first match of each into sight. */
function scrollWithinBlocks(ranges: Range[]): void {
  const seen = new Set<Element>();
  for (const range of ranges) {
    const block = range.startContainer.parentElement?.closest('pre');
    if (block && !seen.has(block)) {
      seen.add(block);
      const offset = range.getBoundingClientRect().top - block.getBoundingClientRect().top;
      block.scrollTop += offset - block.clientHeight / 3;
    }
  }
}

function rangesOf(node: Text, words: string): Range[] {
  const pattern = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');
  return [...node.data.matchAll(pattern)].map(match => {
    const range = new Range();
    range.setStart(node, match.index);
    range.setEnd(node, match.index + match[0].length);
    return range;
  });
}

function unfoldAround(element: HTMLElement | null | undefined): void {
  const folded = element?.closest('details');
  if (folded && !('recorded' in folded.dataset)) {
    folded.open = true;
    unfoldAround(folded.parentElement);
  }
}
