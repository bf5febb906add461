import { EditorView } from '@codemirror/view';
import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { CodeMirrorEditor } from '@jupyterlab/codemirror';
import { IDocumentManager } from '@jupyterlab/docmanager';
import {
  DocumentWidget,
  type DocumentRegistry,
  type IDocumentWidget
} from '@jupyterlab/docregistry';
import { FileEditor } from '@jupyterlab/fileeditor';

import { reporting } from './async';
import { type Client, IClient } from './client';
import type { Effect } from './hosting/protocol';

export function openFile(
  manager: IDocumentManager,
  path: string,
  place: DocumentRegistry.IOpenOptions
): IDocumentWidget | undefined {
  const factory = path.endsWith('.ipynb') ? 'default' : 'Editor';
  return manager.openOrReveal(path, factory, undefined, place);
}

/** Carries out what pages ask for, whether they are shown in a tab or in a notebook's widget. */
class Documents {
  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly manager: IDocumentManager,
    private readonly client: Client
  ) {}

  unsaved(): string[] {
    return this.open()
      .filter(({ context }) => context.model.dirty)
      .map(({ context }) => this.client.absolute(context.path));
  }

  async carryOut(effect: Effect): Promise<void> {
    if (effect.kind === 'open') {
      await this.reveal(await this.client.fromRoot(effect.path), effect.line);
    } else if (effect.kind === 'written') {
      await this.reload(effect.paths);
    } else if (effect.kind === 'shell') {
      const task = await this.client.fromRoot(effect.task);
      const { terminal } = await this.client.call('shell', {
        task,
        settings: this.client.runSettings
      });
      await this.app.serviceManager.terminals.refreshRunning();
      await this.app.commands.execute('terminal:open', { name: terminal });
    }
  }

  private open(): IDocumentWidget[] {
    return [...this.app.shell.widgets('main')].filter(widget => widget instanceof DocumentWidget);
  }

  private async reveal(path: string, line: number | null): Promise<void> {
    // Beside the page that asked, and never on top of it.
    const editors = this.open().filter(w => w.isVisible && w.content instanceof FileEditor);
    const ref = editors.at(-1)?.id;
    const widget = openFile(this.manager, path, { ref, mode: ref ? 'tab-after' : 'split-right' });
    const editor = widget?.content instanceof FileEditor ? widget.content.editor : null;
    if (line && editor instanceof CodeMirrorEditor) {
      await widget?.revealed;
      const anchor = editor.doc.line(Math.min(line, editor.lineCount)).from;
      const effects = EditorView.scrollIntoView(anchor, { y: 'center' });
      editor.editor.dispatch({ selection: { anchor }, effects });
    }
  }

  private async reload(paths: string[]): Promise<void> {
    const stale = this.open()
      .map(({ context }) => context)
      .filter(
        context => !context.model.dirty && paths.includes(this.client.absolute(context.path))
      );
    await Promise.all(stale.map(context => context.revert()));
  }
}

export const documentsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'seatrial:documents',
  description: "Opens and reloads files for Seatrial's pages, and tells them of unsaved edits.",
  autoStart: true,
  requires: [IClient, IDocumentManager],
  activate: (app: JupyterFrontEnd, client: Client, manager: IDocumentManager) => {
    const documents = new Documents(app, manager, client);
    document.addEventListener('seatrial:list-unsaved', ({ detail }) => {
      detail.push(...documents.unsaved());
    });
    document.addEventListener('seatrial:effect', ({ detail }) => {
      void reporting('Seatrial could not do that', () => documents.carryOut(detail));
    });
    app.serviceManager.contents.fileChanged.connect((_, { type, newValue }) => {
      if (type === 'save' && newValue?.type === 'file') {
        document.dispatchEvent(new Event('seatrial:saved'));
      }
    });
    // Pages show the buttons that need this plugin only below this attribute.
    document.body.dataset.seatrial = '';
    // To learn the root. If the server does not answer, whatever is used next says so.
    client.status().catch(() => undefined);
  }
};
