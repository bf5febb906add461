import {
  ILabShell,
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { IDocumentManager } from '@jupyterlab/docmanager';
import { IDefaultFileBrowser } from '@jupyterlab/filebrowser';
import { ILauncher } from '@jupyterlab/launcher';
import { IStatusBar } from '@jupyterlab/statusbar';

import { type Client, IClient } from './client';
import { CATEGORY, Commands, LAUNCHER_RANK } from './commandIds';
import { addTaskCommands, TASK_COMMANDS } from './commands';
import { seatrialIcon } from './icons';
import { Pages } from './pages';
import { chosenFolder } from './reader/plugin';
import { Sidebar } from './sidebar';
import { StatusItem } from './statusItem';

function addSidebar(app: JupyterFrontEnd, client: Client): Sidebar {
  const sidebar = new Sidebar(client, app.serviceManager.contents, {
    open: task => void app.commands.execute(Commands.openTask, { task }),
    create: () => void app.commands.execute(Commands.newTask),
    tour: () => void app.commands.execute(Commands.tour)
  });
  app.shell.add(sidebar, 'left', { rank: 150 });
  app.commands.addCommand(Commands.showTasks, {
    label: 'Seatrial: Show the Tasks',
    execute: () => {
      app.shell.activateById(sidebar.id);
    }
  });
  return sidebar;
}

function addNewTask(app: JupyterFrontEnd, pages: Pages, browser: IDefaultFileBrowser | null): void {
  app.commands.addCommand(Commands.newTask, {
    label: args =>
      args.isLauncher ? 'New Task' : args.isMenu ? 'Seatrial Task' : 'Seatrial: New Task',
    caption: 'Start a task for an AI agent from a template',
    icon: args => (args.isLauncher || args.isMenu ? seatrialIcon : undefined),
    execute: ({ cwd }) =>
      pages.openForm(typeof cwd === 'string' ? cwd : (browser?.model.path ?? ''))
  });
}

function addGrading(app: JupyterFrontEnd, pages: Pages, browser: IDefaultFileBrowser | null): void {
  app.commands.addCommand(Commands.grade, {
    label: args => (args.isMenu ? 'Grade with the Rubric' : 'Seatrial: Grade with the Rubric'),
    icon: args => (args.isMenu ? seatrialIcon : undefined),
    execute: ({ path }) => {
      pages.openGrades(typeof path === 'string' ? path : chosenFolder(browser));
    }
  });
  const selector = '.jp-DirListing-item[data-isdir="true"]';
  app.contextMenu.addItem({ command: Commands.grade, args: { isMenu: true }, selector, rank: 2 });
}

export const workbenchPlugin: JupyterFrontEndPlugin<void> = {
  id: 'seatrial:workbench',
  description: 'The Tasks sidebar, the page of each task, and their commands.',
  autoStart: true,
  requires: [IClient, IDocumentManager],
  optional: [
    ILabShell,
    IDefaultFileBrowser,
    ILayoutRestorer,
    ICommandPalette,
    ILauncher,
    IStatusBar
  ],
  activate: (
    app: JupyterFrontEnd,
    client: Client,
    manager: IDocumentManager,
    shell: ILabShell | null,
    browser: IDefaultFileBrowser | null,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null,
    launcher: ILauncher | null,
    statusBar: IStatusBar | null
  ) => {
    if (!shell) {
      return; // Notebook 7 shows one document at a time. There, the widgets are the workbench.
    }
    const pages = new Pages(shell, manager, client);
    const sidebar = addSidebar(app, client);
    addNewTask(app, pages, browser);
    addGrading(app, pages, browser);
    palette?.addItem({ command: Commands.grade, category: CATEGORY });
    addTaskCommands(app, client, pages);
    restorer?.add(sidebar, sidebar.id);
    void restorer?.restore(pages.tasks, {
      command: Commands.openTask,
      args: tab => ({ task: tab.content.path }),
      name: tab => `/${tab.content.path}`
    });
    void restorer?.restore(pages.grades, {
      command: Commands.grade,
      args: tab => ({ path: tab.content.path }),
      name: tab => `/${tab.content.path}`
    });
    for (const command of [Commands.newTask, Commands.showTasks, ...TASK_COMMANDS.map(c => c.id)]) {
      palette?.addItem({ command, category: CATEGORY });
    }
    launcher?.add({
      command: Commands.newTask,
      args: { isLauncher: true },
      category: CATEGORY,
      categoryRank: LAUNCHER_RANK,
      rank: 0
    });
    statusBar?.registerStatusItem('seatrial:status', {
      item: new StatusItem(client, () => void app.commands.execute(Commands.showTasks)),
      align: 'left',
      rank: 100
    });
  }
};
