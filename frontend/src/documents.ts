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
import type { Contents } from '@jupyterlab/services';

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

function openDocuments(shell: JupyterFrontEnd.IShell): IDocumentWidget[] {
  return [...shell.widgets('main')].filter(widget => widget instanceof DocumentWidget);
}

export function visibleEditors(shell: JupyterFrontEnd.IShell): IDocumentWidget[] {
  return openDocuments(shell).filter(one => one.isVisible && one.content instanceof FileEditor);
}

/** Carries out what pages ask for, whether they are shown in a tab or in a notebook's widget. */
class Documents {
  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly manager: IDocumentManager,
    private readonly client: Client
  ) {}

  unsaved(): string[] {
    return openDocuments(this.app.shell)
      .filter(({ context }) => context.model.dirty)
      .map(({ context }) => this.client.absolute(context.path));
  }

  async carryOut(effect: Effect): Promise<void> {
    if (effect.kind === 'open') {
      await this.reveal(await this.client.fromRoot(effect.path), effect.line);
    } else if (effect.kind === 'written') {
      await this.catchUp(await this.client.fromRoot(effect.task));
    } else if (effect.kind === 'created') {
      await this.replaceNamesake(await this.client.fromRoot(effect.task));
    } else {
      const task = await this.client.fromRoot(effect.task);
      const { terminal } = await this.client.call('shell', {
        task,
        settings: this.client.runSettings
      });
      await this.app.serviceManager.terminals.refreshRunning();
      await this.app.commands.execute('terminal:open', { name: terminal });
    }
  }

  /** Reload each of a task's editors whose file has changed on disk, unless it has unsaved edits. */
  async catchUp(task: string): Promise<void> {
    const editors = this.documentsOf(task).filter(({ content }) => content instanceof FileEditor);
    await Promise.all(
      editors.map(async ({ context }) => {
        const loaded = context.contentsModel?.last_modified;
        const onDisk = (await this.onDisk(context.path))?.last_modified;
        const isInUse = context.model.dirty || context.contentsModel?.last_modified !== loaded;
        if (loaded && onDisk && onDisk !== loaded && !isInUse) {
          await context.revert();
        }
      })
    );
  }

  /** Whatever is open below a task that has just been made belongs to a deleted one. */
  private async replaceNamesake(task: string): Promise<void> {
    for (const widget of this.documentsOf(task).filter(({ context }) => context.isReady)) {
      if (await this.onDisk(widget.context.path)) {
        await widget.context.revert();
      } else {
        widget.close();
      }
    }
  }

  private documentsOf(task: string): IDocumentWidget[] {
    const isInside = (path: string): boolean => task === '' || path.startsWith(`${task}/`);
    return openDocuments(this.app.shell).filter(({ context }) => isInside(context.path));
  }

  private onDisk(path: string): Promise<Contents.IModel | null> {
    return this.app.serviceManager.contents.get(path, { content: false }).catch(() => null);
  }

  private async reveal(path: string, line: number | null): Promise<void> {
    // Beside the page that asked, and never on top of it.
    const ref = visibleEditors(this.app.shell).at(-1)?.id;
    const widget = openFile(this.manager, path, { ref, mode: ref ? 'tab-after' : 'split-left' });
    const editor = widget?.content instanceof FileEditor ? widget.content.editor : null;
    if (line && editor instanceof CodeMirrorEditor) {
      await widget?.revealed;
      const anchor = editor.doc.line(Math.min(line, editor.lineCount)).from;
      const effects = EditorView.scrollIntoView(anchor, { y: 'center' });
      editor.editor.dispatch({ selection: { anchor }, effects });
    }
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
    client.taskChanged.connect((_, { task, what }) => {
      if (what === 'findings') {
        void documents.catchUp(task);
      }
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
