import { Signal } from '@lumino/signaling';

import { coalesced, describe } from './async';
import type { Client } from './client';
import type { TaskRow } from './request';

const ROOT = '';

/** Every task under Jupyter's root. A change to one task fetches only that task again. */
export class TaskList {
  readonly changed = new Signal<this, void>(this);
  /** Null until the first answer. */
  rows: TaskRow[] | null = null;
  problem = '';
  private readonly wanted = new Set<string>();

  constructor(private readonly client: Client) {}

  refresh(folder = ROOT): void {
    this.wanted.add(folder);
    this.fetchWanted();
  }

  private readonly fetchWanted = coalesced(async () => {
    const folders = this.wanted.has(ROOT) || !this.rows ? [ROOT] : [...this.wanted];
    this.wanted.clear();
    try {
      for (const folder of folders) {
        this.merge(folder, (await this.client.call('tasks', { folder })).tasks);
      }
      this.problem = '';
    } catch (error) {
      this.problem = describe(error);
    }
    this.changed.emit();
  });

  private merge(folder: string, found: TaskRow[]): void {
    const others = folder === ROOT ? [] : (this.rows ?? []).filter(row => row.path !== folder);
    this.rows = [...others, ...found].sort((a, b) => (a.path < b.path ? -1 : 1));
  }
}
