import type { ILabShell } from '@jupyterlab/application';
import { MainAreaWidget, WidgetTracker } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import type { IDocumentManager } from '@jupyterlab/docmanager';
import type { DocumentRegistry } from '@jupyterlab/docregistry';
import { UUID } from '@lumino/coreutils';
import type { Widget } from '@lumino/widgets';

import { reporting } from './async';
import type { Client } from './client';
import { openFile, visibleEditors } from './documents';
import type { Effect } from './hosting/protocol';
import { seatrialIcon } from './icons';
import { PagePanel } from './pagePanel';
import type { PageKind } from './request';

export type PageTab = MainAreaWidget<PagePanel>;
type Place = DocumentRegistry.IOpenOptions;

// In pixels. In a lower window, a new task's two editors are tabs of one pane.
const HEIGHT_FOR_TWO_EDITORS = 900;

/** Opens pages as tabs, and decides where they and a new task's files go. */
export class Pages {
  readonly tasks = new WidgetTracker<PageTab>({ namespace: 'seatrial-tasks' });
  readonly grades = new WidgetTracker<PageTab>({ namespace: 'seatrial-grades' });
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
    const tab = this.makeTab('task', path, labelOf(path));
    tab.content.pathChanged.connect(({ path: moved }) => {
      tab.title.label = labelOf(moved);
      tab.title.caption = moved;
      void this.tasks.save(tab);
    });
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
    this.shell.add(tab, 'main', beside(visibleEditors(this.shell)[0]));
    return tab;
  }

  openGrades(path: string): void {
    const open = this.grades.find(tab => tab.content.path === path);
    const tab = open ?? this.makeTab('grades', path, `Rubric: ${PathExt.basename(path)}`);
    if (!open) {
      this.shell.add(tab, 'main');
      void this.grades.add(tab);
    }
    this.shell.activateById(tab.id);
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

  /** The editors on the left, and the task's page at full height on the right. */
  private async layOut(made: Effect & { kind: 'created' }, form: PageTab): Promise<void> {
    const open = async (path: string, place: Place): Promise<Widget | undefined> =>
      openFile(this.manager, await this.client.fromRoot(path), place);
    const task = await this.client.fromRoot(made.task);
    const page = this.openTask(task, { ref: form.id, mode: 'split-right' });
    // It joins the pages of other tasks, which may be where the form is.
    const pane = form.isVisible ? form : visibleEditors(this.shell)[0];
    const place = beside(pane) ?? { ref: page.id, mode: 'split-left' };
    const front = await open(made.front, place);
    form.dispose();
    const behind: Place = { ...beside(front), activate: false };
    if (made.notebook) {
      await open(made.notebook, behind);
    }
    const other = visibleEditors(this.shell).find(editor => editor !== front);
    const below: Place = { ref: front?.id, mode: 'split-bottom' };
    const hasRoom = window.innerHeight >= HEIGHT_FOR_TWO_EDITORS;
    await open(made.second, beside(other) ?? (hasRoom ? below : behind));
    if (front) {
      this.shell.activateById(front.id);
    }
  }
}

function labelOf(task: string): string {
  return PathExt.basename(task) || 'Task';
}

function beside(widget: Widget | null | undefined): Place | undefined {
  return widget?.isAttached ? { ref: widget.id, mode: 'tab-after' } : undefined;
}
