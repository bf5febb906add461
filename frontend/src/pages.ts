import type { ILabShell } from '@jupyterlab/application';
import { MainAreaWidget, WidgetTracker } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import type { IDocumentManager } from '@jupyterlab/docmanager';
import type { DocumentRegistry } from '@jupyterlab/docregistry';
import { UUID } from '@lumino/coreutils';
import type { Widget } from '@lumino/widgets';

import { reporting } from './async';
import type { Client } from './client';
import { openFile } from './documents';
import type { Effect } from './hosting/protocol';
import { seatrialIcon } from './icons';
import { PagePanel } from './pagePanel';
import type { PageKind } from './request';

export type PageTab = MainAreaWidget<PagePanel>;
type Place = DocumentRegistry.IOpenOptions;

/** Opens pages as tabs, and decides where they and a new task's files go. */
export class Pages {
  readonly tasks = new WidgetTracker<PageTab>({ namespace: 'seatrial-tasks' });
  /** The editors of the last new task. The next one takes their places, and splits no further. */
  private editors: { instruction?: Widget; tests?: Widget } = {};
  private form: PageTab | undefined;

  constructor(
    private readonly shell: ILabShell,
    private readonly manager: IDocumentManager,
    private readonly client: Client
  ) {}

  openTask(path: string, place: Place = {}): PageTab {
    const open = this.tasks.find(tab => tab.content.path === path);
    if (open) {
      this.shell.activateById(open.id);
      return open;
    }
    const tab = this.makeTab('task', path, PathExt.basename(path) || 'Task');
    this.shell.add(tab, 'main', beside(this.tasks.currentWidget) ?? place);
    void this.tasks.add(tab);
    return tab;
  }

  openForm(folder: string): PageTab {
    if (this.form?.isAttached && this.form.content.path === folder) {
      this.shell.activateById(this.form.id);
      return this.form;
    }
    const tab = (this.form = this.makeTab('new', folder, 'New task'));
    tab.content.effectDone.connect((_, effect) => {
      if (effect.kind === 'created') {
        void reporting('Could not open the new task', () => this.layOut(effect, tab));
      }
    });
    this.shell.add(tab, 'main', beside(this.editors.instruction));
    return tab;
  }

  openGrades(path: string): void {
    this.shell.add(this.makeTab('grades', path, `Rubric: ${PathExt.basename(path)}`), 'main');
  }

  private makeTab(kind: PageKind, path: string, label: string): PageTab {
    const tab = new MainAreaWidget({ content: new PagePanel(this.client, kind, path) });
    tab.id = `seatrial-${UUID.uuid4()}`;
    tab.toolbar.hide();
    tab.title.label = label;
    tab.title.caption = path;
    tab.title.icon = seatrialIcon;
    return tab;
  }

  /** The instruction beside the tests, and the task's page below both. */
  private async layOut(made: Effect & { kind: 'created' }, form: PageTab): Promise<void> {
    const fromRoot = (path: string): Promise<string> => this.client.fromRoot(path);
    if (made.notebook) {
      openFile(this.manager, await fromRoot(made.notebook), { ref: form.id, activate: false });
    }
    const instruction = openFile(this.manager, await fromRoot(made.instruction), { ref: form.id });
    const ref = instruction?.id;
    form.dispose();
    this.openTask(await fromRoot(made.task), { ref, mode: 'split-bottom' });
    const place = beside(this.editors.tests) ?? { ref, mode: 'split-right' };
    const tests = openFile(this.manager, await fromRoot(made.tests), place);
    this.editors = { instruction, tests };
    if (ref) {
      this.shell.activateById(ref);
    }
  }
}

function beside(widget: Widget | null | undefined): Place | undefined {
  return widget?.isAttached ? { ref: widget.id, mode: 'tab-after' } : undefined;
}
