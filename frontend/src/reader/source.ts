/** Where the reader's pages come from. `views/reader/reader.py` is the other side. */

export interface NewLabel {
  /** The trial's ID in the reader. */
  id: string;
  verdict: string;
  note: string;
  by: string;
}

export interface Label extends NewLabel {
  /** The trial's name. */
  trial: string;
  by_kind: string;
  at: string;
}

/** The page `status`. */
export interface Status {
  /** Changes when the job's folder does. */
  version: string;
  running: boolean;
  /** Changes when a running trial takes a step. */
  growth: number;
  labels: Label[];
  user: string;
}

export interface Source {
  /** HTML, but for `status` and `csv/...`. The server has escaped whatever a trial wrote. */
  page(name: string): Promise<string>;
  status(): Promise<Status>;
  save(label: NewLabel, trialName: string): Promise<unknown>;
  /** A file cannot write beside its job, so it keeps labels for the user to download. */
  unsaved?(): Label[];
}

/** A source with Python behind it. */
export function liveSource(ask: (page: string, label: NewLabel | null) => Promise<string>): Source {
  return {
    page: name => ask(name, null),
    status: async () => JSON.parse(await ask('status', null)) as Status,
    save: label => ask('status', label)
  };
}
