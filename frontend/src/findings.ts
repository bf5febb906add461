import {
  type Diagnostic,
  forEachDiagnostic,
  linter,
  lintGutter,
  lintKeymap,
  setDiagnostics
} from '@codemirror/lint';
import { Compartment, type EditorState, type Extension, type Text } from '@codemirror/state';
import { keymap } from '@codemirror/view';
import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { CodeMirrorEditor } from '@jupyterlab/codemirror';
import type { IDocumentWidget } from '@jupyterlab/docregistry';
import { type FileEditor, IEditorTracker } from '@jupyterlab/fileeditor';
import { Signal } from '@lumino/signaling';

import { coalesced } from './async';
import { type Client, IClient } from './client';
import { Commands } from './commandIds';
import type { Finding } from './request';

/** The server sends the most telling finding first. CodeMirror would go by their columns. */
type Ranked = Diagnostic & { rank: number };

/** Every finding on the line of those under the pointer, the most telling first. */
function ofTheLine(hovered: readonly Diagnostic[], state: EditorState): Diagnostic[] {
  const all: { one: Ranked; line: number }[] = [];
  forEachDiagnostic(state, (one, from) => {
    all.push({ one: one as Ranked, line: state.doc.lineAt(from).number });
  });
  const lines = all.filter(({ one }) => hovered.includes(one)).map(({ line }) => line);
  const found = all.filter(({ line }) => lines.includes(line)).map(({ one }) => one);
  return found.sort((a, b) => a.rank - b.rank);
}

const MARKS: Extension = [
  linter(null, { tooltipFilter: ofTheLine }),
  lintGutter({ tooltipFilter: ofTheLine }),
  keymap.of(lintKeymap)
];

/** Keeps one editor's underlines in step with what the server finds in the saved file. */
class Underlines {
  private readonly slot = new Compartment();
  private task: string | null = null;

  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly client: Client,
    private readonly widget: IDocumentWidget,
    private readonly editor: CodeMirrorEditor
  ) {
    editor.injectExtension(this.slot.of([]));
    const refresh = coalesced(() => this.refresh());
    client.taskChanged.connect((_, { task, what }) => {
      if (task === this.task && what !== 'progress') {
        refresh();
      }
    }, this);
    client.preferencesChanged.connect(refresh, this);
    widget.context.pathChanged.connect(refresh, this);
    // It becomes clean when it is saved, and when it is reloaded from disk.
    widget.context.model.stateChanged.connect((_, { name, newValue }) => {
      if (name === 'dirty' && newValue === false) {
        refresh();
      }
    }, this);
    widget.disposed.connect(() => {
      Signal.clearData(this);
    });
    refresh();
  }

  private async refresh(): Promise<void> {
    const { context } = this.widget;
    const nothing = { task: null, findings: [] };
    // An editor is no place for an error. The task's page shows it.
    const { task, findings } = this.client.preferences.findingsInEditor
      ? await this.client.call('findings', { file: context.path }).catch(() => nothing)
      : nothing;
    // Line numbers are those of the saved file. Marks already shown move with the typing.
    if (this.widget.isDisposed || (context.model.dirty && task !== null)) {
      return;
    }
    const view = this.editor.editor;
    if (task !== this.task) {
      this.task = task;
      view.dispatch({ effects: this.slot.reconfigure(task === null ? [] : MARKS) });
    } else if (task === null) {
      return;
    }
    const diagnostics = findings.map(
      (finding, rank): Ranked => ({ ...this.diagnostic(finding, view.state.doc), rank })
    );
    view.dispatch(setDiagnostics(view.state, diagnostics));
  }

  private diagnostic(finding: Finding, text: Text): Diagnostic {
    const { fix, message, severity, source } = finding;
    const showFix = (): void => {
      void this.app.commands.execute(Commands.fix, { task: this.task, finding: fix });
    };
    const canFix = fix && this.app.commands.hasCommand(Commands.fix);
    return {
      ...span(finding, text),
      severity,
      source: `Seatrial ${severity === 'info' ? 'note' : severity}: ${source}`,
      message,
      renderMessage: () => explanation(finding),
      actions: canFix ? [{ name: 'Show the fix', apply: showFix }] : []
    };
  }
}

function explanation({ message, quote, advice }: Finding): HTMLElement {
  const node = document.createElement('div');
  node.className = 'seatrial-finding';
  node.append(withCode(message));
  if (quote) {
    node.appendChild(document.createElement('pre')).textContent = quote;
  }
  node.append(withCode(advice));
  return node;
}

/** Messages mark code with backticks. Every piece goes in as text. */
function withCode(message: string): HTMLElement {
  const node = document.createElement('div');
  message.split(/`([^`]+)`/).forEach((piece, index) => {
    node.appendChild(document.createElement(index % 2 ? 'code' : 'span')).textContent = piece;
  });
  return node;
}

function span(finding: Finding, text: Text): { from: number; to: number } {
  if (finding.line === null) {
    return { from: 0, to: 0 };
  }
  const line = text.line(Math.max(1, Math.min(finding.line, text.lines)));
  // Python counts an emoji as one character, and JavaScript as two.
  const offset = (column: number): number =>
    line.from +
    Array.from(line.text)
      .slice(0, column - 1)
      .join('').length;
  const from = finding.column ? offset(finding.column) : line.to - line.text.trimStart().length;
  const to = finding.end_column ? offset(finding.end_column) : line.to;
  return { from, to: Math.max(from, to) };
}

export const findingsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'seatrial:findings',
  description: "Underlines Seatrial's findings in the files of a task.",
  autoStart: true,
  requires: [IClient],
  optional: [IEditorTracker],
  activate: (app: JupyterFrontEnd, client: Client, editors: IEditorTracker | null) => {
    const underline = (widget: IDocumentWidget<FileEditor>): void => {
      void widget.context.ready.then(() => {
        const { editor } = widget.content;
        if (!widget.isDisposed && editor instanceof CodeMirrorEditor) {
          new Underlines(app, client, widget, editor);
        }
      });
    };
    editors?.forEach(underline);
    editors?.widgetAdded.connect((_, widget) => {
      underline(widget);
    });
  }
};
