import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, showErrorMessage } from '@jupyterlab/apputils';
import { IDefaultFileBrowser } from '@jupyterlab/filebrowser';
import { ILauncher } from '@jupyterlab/launcher';
import { notebookIcon } from '@jupyterlab/ui-components';

import { request } from './request';

const COMMAND = 'seatrial:open-tour';
const CATEGORY = 'Seatrial';

async function openTour(app: JupyterFrontEnd, folder: string): Promise<unknown> {
  try {
    const { path } = await request(app.serviceManager.serverSettings, 'tour', { folder });
    // The launcher gives up its tab to the widget that a command returns.
    return await app.commands.execute('docmanager:open', { path });
  } catch (error) {
    const reason = error instanceof Error ? error : String(error);
    return showErrorMessage('Could not open the tour', reason);
  }
}

export const tourPlugin: JupyterFrontEndPlugin<void> = {
  id: 'seatrial:tour',
  description: 'Opens the Seatrial tour in the current folder.',
  autoStart: true,
  requires: [IDefaultFileBrowser],
  optional: [ICommandPalette, ILauncher],
  activate: (
    app: JupyterFrontEnd,
    browser: IDefaultFileBrowser,
    palette: ICommandPalette | null,
    launcher: ILauncher | null
  ) => {
    app.commands.addCommand(COMMAND, {
      label: args => (args.isLauncher ? 'Open the Tour' : 'Seatrial: Open the Tour'),
      caption: 'Scaffold a task, break it, see why it fails and repair it',
      icon: args => (args.isLauncher ? notebookIcon : undefined),
      execute: args => openTour(app, typeof args.cwd === 'string' ? args.cwd : browser.model.path)
    });
    palette?.addItem({ command: COMMAND, category: CATEGORY });
    // An unranked category comes last, below the fold. Notebook is 0 and Console is 20.
    launcher?.add({
      command: COMMAND,
      args: { isLauncher: true },
      category: CATEGORY,
      categoryRank: 10
    });
  }
};
