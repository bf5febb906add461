import { all, one, valueOf } from './dom';

const FILTERS = ['status', 'group', 'job', 'labelled'];

/** Hide the tries that the grid's filters rule out, and the rows and tables left with none. */
export function filterGrid(page: HTMLElement): void {
  const words = valueOf(page, 'words').toLowerCase().split(/\s+/);
  const [status, group, job, labelled] = FILTERS.map(name => valueOf(page, name));
  const matches = (cell: HTMLElement, around: string): boolean => {
    const text = `${around} ${cell.title} ${cell.dataset.labelled ?? ''}`.toLowerCase();
    return (
      (!status || cell.dataset.status === status) &&
      (!job || cell.dataset.job === job) &&
      (!labelled || 'labelled' in cell.dataset === (labelled === 'yes')) &&
      words.every(word => text.includes(word))
    );
  };
  for (const section of all(page, '[data-group]')) {
    const isChosen = !group || section.dataset.group === group;
    for (const row of all(section, '[data-task]')) {
      const cells = all(row, '[data-open]');
      const around = `${row.dataset.task ?? ''} ${section.dataset.group ?? ''}`;
      cells.forEach(cell => (cell.hidden = !isChosen || !matches(cell, around)));
      row.hidden = cells.every(cell => cell.hidden);
    }
    section.hidden = !section.querySelector('[data-task]:not([hidden])');
  }
  const total = all(page, '[data-open]').length;
  const shown = all(page, '[data-open]:not([hidden])').length;
  one(page, '[data-count]').textContent =
    shown < total ? `${shown} of ${total} trials shown. Totals are of all tries.` : '';
}

export interface Choice {
  id: string;
  text: string;
}

/** The trials that could stand beside one: the other tries of its task, and then the rest. */
export function companions(grid: ParentNode, id: string, most = 300): Choice[] {
  const taskOf = (cell: Element): string | undefined =>
    cell.closest<HTMLElement>('[data-task]')?.dataset.task;
  const task = taskOf(one(grid, `[data-open="${id}"]`));
  const others = all(grid, `[data-open]:not([data-open="${id}"])`);
  const same = others.filter(cell => taskOf(cell) === task);
  return [...new Set([...same, ...others])].slice(0, most).map(cell => ({
    id: cell.dataset.open ?? '',
    text: `${cell.title} · ${cell.closest<HTMLElement>('[data-group]')?.dataset.group ?? ''}`
  }));
}
