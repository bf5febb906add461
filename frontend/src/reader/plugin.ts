/** The reader as a tab of JupyterLab. `lab/reader_route.py` is the other side. */

import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette, MainAreaWidget, WidgetTracker } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { IDefaultFileBrowser } from '@jupyterlab/filebrowser';
import { UUID } from '@lumino/coreutils';
import { Widget } from '@lumino/widgets';

import { type Client, IClient } from '../client';
import { CATEGORY } from '../commandIds';
import { seatrialIcon } from '../icons';
import { Reader } from './reader';
import { liveSource, type NewLabel } from './source';

declare module '../request' {
  interface Routes {
    reader: {
      body: { path: string; page: string; label: NewLabel | null };
      reply: { text: string };
    };
  }
}

/** Users bind keys to it, so it keeps its name. */
const OPEN_JOB = 'seatrial:open-job';

class ReaderPanel extends Widget {
  private readonly reader: Reader;

  constructor(
    client: Client,
    readonly path: string
  ) {
    super();
    const source = liveSource(
      async (page, label) => (await client.call('reader', { path, page, label })).text
    );
    this.reader = new Reader(this.node, source);
  }

  override dispose(): void {
    this.reader.dispose();
    super.dispose();
  }

  protected override onActivateRequest(): void {
    this.reader.node.focus();
  }
}

function makeTab(client: Client, path: string): MainAreaWidget<ReaderPanel> {
  const tab = new MainAreaWidget({ content: new ReaderPanel(client, path) });
  tab.id = `seatrial-${UUID.uuid4()}`;
  tab.toolbar.hide();
  tab.title.label = PathExt.basename(path) || 'Jobs';
  tab.title.caption = path;
  tab.title.icon = seatrialIcon;
  return tab;
}

export function chosenFolder(browser: IDefaultFileBrowser | null): string {
  const selected = [...(browser?.selectedItems() ?? [])].find(item => item.type === 'directory');
  return selected?.path ?? browser?.model.path ?? '';
}

export const readerPlugin: JupyterFrontEndPlugin<void> = {
  id: 'seatrial:reader',
  description: 'Opens a Harbor job, or a folder of them, for reading.',
  autoStart: true,
  requires: [IClient],
  optional: [IDefaultFileBrowser, ILayoutRestorer, ICommandPalette],
  activate: (
    app: JupyterFrontEnd,
    client: Client,
    browser: IDefaultFileBrowser | null,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null
  ) => {
    const tabs = new WidgetTracker<MainAreaWidget<ReaderPanel>>({ namespace: 'seatrial-jobs' });
    app.commands.addCommand(OPEN_JOB, {
      label: args =>
        args.isMenu ? 'Read as Seatrial Jobs' : 'Seatrial: Read the Jobs in This Folder',
      icon: args => (args.isMenu ? seatrialIcon : undefined),
      execute: args => {
        const path = typeof args.path === 'string' ? args.path : chosenFolder(browser);
        const tab = tabs.find(open => open.content.path === path) ?? makeTab(client, path);
        if (!tab.isAttached) {
          app.shell.add(tab, 'main');
          void tabs.add(tab);
        }
        app.shell.activateById(tab.id);
      }
    });
    const selector = '.jp-DirListing-item[data-isdir="true"]';
    app.contextMenu.addItem({ command: OPEN_JOB, args: { isMenu: true }, selector, rank: 2 });
    palette?.addItem({ command: OPEN_JOB, category: CATEGORY });
    void restorer?.restore(tabs, {
      command: OPEN_JOB,
      args: tab => ({ path: tab.content.path }),
      name: tab => `/${tab.content.path}`
    });
  }
};
