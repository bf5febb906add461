import type { JupyterFrontEnd } from '@jupyterlab/application';
import { DocumentWidget } from '@jupyterlab/docregistry';
import type { ReadonlyPartialJSONObject } from '@lumino/coreutils';

import { reporting } from './async';
import type { Client } from './client';
import { Commands } from './commandIds';
import type { Pages } from './pages';

/** Each opens the task's page, and asks it for the action that one of its buttons would. */
export const TASK_COMMANDS = [
  { id: Commands.openTask, label: "Open the Task's Page", action: null },
  { id: Commands.check, label: 'Run the Full Check', action: 'check' },
  { id: Commands.quickCheck, label: 'Run the Quick Check', action: 'quick-check' },
  { id: Commands.cancel, label: 'Cancel the Check', action: 'cancel' },
  { id: Commands.checkOnSave, label: 'Turn Check on Save On or Off', action: 'check-on-save' },
  { id: Commands.repair, label: 'Repair the Task', action: 'repair' },
  { id: Commands.harden, label: 'Harden the Task', action: 'harden' },
  { id: Commands.shell, label: "Open a Shell in the Task's Container", action: 'shell' },
  { id: Commands.notebook, label: "Open the Task's Notebook", action: 'notebook' }
];

const NO_TASK = 'Choose a task in the Tasks sidebar, or open one of its files. Then try again.';

export function addTaskCommands(app: JupyterFrontEnd, client: Client, pages: Pages): void {
  /** The task that was named, else that of the file being edited, else of the last page used. */
  async function chosenTask(args: ReadonlyPartialJSONObject): Promise<string> {
    if (typeof args.task === 'string') {
      return args.task;
    }
    const current = app.shell.currentWidget;
    const file = current instanceof DocumentWidget ? current.context.path : null;
    const owner = file === null ? null : (await client.call('findings', { file })).task;
    const task = owner ?? pages.tasks.currentWidget?.content.path;
    if (task === undefined) {
      throw new Error(NO_TASK);
    }
    return task;
  }

  function ask(action: string | null, args: ReadonlyPartialJSONObject): Promise<void> {
    return reporting('Which task?', async () => {
      const task = await chosenTask(args);
      const isEditing = args.task === undefined || action !== null;
      const { view } = pages.openTask(task, isEditing ? { mode: 'split-right' } : {}).content;
      if (action !== null) {
        view.act(action, typeof args.finding === 'string' ? { finding: args.finding } : {});
      }
    });
  }

  for (const { id, label, action } of TASK_COMMANDS) {
    app.commands.addCommand(id, {
      label: `Seatrial: ${label}`,
      execute: args => ask(action, args)
    });
  }
  app.commands.addCommand(Commands.fix, {
    label: 'Seatrial: Show the Fix',
    execute: args => ask('fix', args)
  });
}
