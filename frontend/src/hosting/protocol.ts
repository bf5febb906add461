/** What a view and its page say to each other. `workbench/page.py` is the other side. */

export interface Action {
  name: string;
  fields: Record<string, string>;
  /** The files whose editors hold unsaved edits. The page will not write to them. */
  unsaved: string[];
}

/** What a page asks of the application around it. Paths are absolute, as the server has them. */
export type Effect =
  | { kind: 'open'; path: string; line: number | null }
  | { kind: 'written'; task: string }
  | { kind: 'shell'; task: string }
  | { kind: 'created'; task: string; front: string; second: string; notebook: string | null };

/**
 * A widget's code is loaded apart from the extension's, so views reach the application through
 * these events. Where there is no extension, nothing listens.
 */
declare global {
  interface DocumentEventMap {
    'seatrial:effect': CustomEvent<Effect>;
    /** The listener adds paths to the list. */
    'seatrial:list-unsaved': CustomEvent<string[]>;
    /** A file, other than a notebook, was saved. */
    'seatrial:saved': Event;
  }
}
