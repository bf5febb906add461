import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import type { Action, Effect } from './hosting/protocol';

/** The user's choices for running trials. An empty one is left to Seatrial's own settings. */
export interface RunSettings {
  engine: string | null;
  at_once: number | null;
  allow_env: string[] | null;
}

export interface Status {
  /** The folder that Jupyter serves, as an absolute path. */
  root: string;
  engine: string | null;
  /** Why there is no engine. */
  problem: string | null;
  tasks_running: number;
  trials_running: number;
}

export interface TaskRow {
  path: string;
  mark: string;
  tone: string;
  /** Where it stands, as its page says. */
  words: string;
  /** The server had no time to read it, and should be asked again. */
  is_unread: boolean;
}

export interface Finding {
  severity: 'error' | 'warning' | 'info';
  /** Counted from 1. With no columns it is about its whole line, and with no line, the file. */
  line: number | null;
  column?: number | null;
  end_column?: number | null;
  source: string;
  message: string;
  quote?: string;
  advice: string;
  /** The ID by which to ask for its fix, if it has one. */
  fix?: string | null;
}

export type PageKind = 'new' | 'task' | 'grades';

export interface PageAddress {
  kind: PageKind;
  path: string;
  /** Two tabs with the same task share its run, and not what each has open. */
  tab: string;
}

/** What each route of the server extension takes and gives back. Paths are from Jupyter's root. */
export interface Routes {
  tour: { body: { folder: string }; reply: { path: string } };
  status: { body: { settings: RunSettings }; reply: Status };
  tasks: { body: { folder: string }; reply: { tasks: TaskRow[] } };
  findings: { body: { file: string }; reply: { task: string | null; findings: Finding[] } };
  page: { body: PageAddress; reply: { html: string } };
  action: {
    body: PageAddress & { action: Action; settings: RunSettings };
    reply: { html: string; effects: Effect[] };
  };
  shell: { body: { task: string; settings: RunSettings }; reply: { terminal: string } };
}

const NOT_LOADED =
  "Seatrial's server extension did not answer. " +
  'Run "jupyter server extension enable seatrial.lab", then restart JupyterLab.';

/** Call a route with Jupyter's token and XSRF header. A refusal throws the server's own words. */
export async function request<Name extends keyof Routes>(
  settings: ServerConnection.ISettings,
  route: Name,
  body: Routes[Name]['body']
): Promise<Routes[Name]['reply']> {
  const url = URLExt.join(settings.baseUrl, 'seatrial', route);
  const init = { method: 'POST', body: JSON.stringify(body) };
  const response = await ServerConnection.makeRequest(url, init, settings);
  if (response.ok) {
    return (await response.json()) as Routes[Name]['reply'];
  }
  // Our routes always answer in JSON. Jupyter answers an unknown address with a page.
  if (response.status === 404 && !response.headers.get('Content-Type')?.includes('json')) {
    throw new ServerConnection.ResponseError(response, NOT_LOADED);
  }
  throw await ServerConnection.ResponseError.create(response);
}
