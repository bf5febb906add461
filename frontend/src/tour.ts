import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { IDefaultFileBrowser } from '@jupyterlab/filebrowser';
import { ILauncher } from '@jupyterlab/launcher';
import { notebookIcon } from '@jupyterlab/ui-components';

import { reporting } from './async';
import { CATEGORY, Commands, LAUNCHER_RANK } from './commandIds';
import { request } from './request';

function openTour(app: JupyterFrontEnd, folder: string): Promise<unknown> {
  return reporting('Could not open the tour', async (): Promise<unknown> => {
    const { path } = await request(app.serviceManager.serverSettings, 'tour', { folder });
    // The launcher gives up its tab to the widget that a command returns.
    return app.commands.execute('docmanager:open', { path });
  });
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
    app.commands.addCommand(Commands.tour, {
      label: args => (args.isLauncher ? 'Open the Tour' : 'Seatrial: Open the Tour'),
      caption: 'Scaffold a task, break it, see why it fails and repair it',
      icon: args => (args.isLauncher ? notebookIcon : undefined),
      execute: args => openTour(app, typeof args.cwd === 'string' ? args.cwd : browser.model.path)
    });
    palette?.addItem({ command: Commands.tour, category: CATEGORY });
    launcher?.add({
      command: Commands.tour,
      args: { isLauncher: true },
      category: CATEGORY,
      categoryRank: LAUNCHER_RANK
    });
  }
};
