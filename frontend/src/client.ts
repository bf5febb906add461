import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import type { ServiceManager } from '@jupyterlab/services';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { Token } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';

import { request, type Routes, type RunSettings, type Status } from './request';

const PLUGIN = 'seatrial:settings';
const EVENT = 'urn:seatrial:task-changed';

/** `schema/settings.json` describes these. */
interface Preferences {
  engine: string;
  trialsAtOnce: number;
  allowedVariables: string[];
  findingsInEditor: boolean;
}

/** `progress` comes several times a second during a run, and changes no finding. */
export type TaskChange =
  | { task: string; what: 'progress' | 'findings' }
  | { task: string; what: 'moved'; to: string };

/** The server extension, as the rest of the front end sees it. */
export class Client {
  readonly taskChanged = new Signal<this, TaskChange>(this);
  readonly preferencesChanged = new Signal<this, void>(this);
  private root: string | null = null;

  constructor(
    private readonly services: ServiceManager.IManager,
    private readonly stored: ISettingRegistry.ISettings
  ) {
    stored.changed.connect(() => {
      this.preferencesChanged.emit();
    });
    services.events.stream.connect((_, event) => {
      if (event.schema_id === EVENT) {
        this.taskChanged.emit(event as unknown as TaskChange);
      }
    });
  }

  get preferences(): Preferences {
    return this.stored.composite as unknown as Preferences;
  }

  get runSettings(): RunSettings {
    const { engine, trialsAtOnce, allowedVariables } = this.preferences;
    return {
      engine: engine === 'default' ? null : engine,
      at_once: trialsAtOnce || null,
      allow_env: allowedVariables.length ? allowedVariables : null
    };
  }

  call<Name extends keyof Routes>(
    route: Name,
    body: Routes[Name]['body']
  ): Promise<Routes[Name]['reply']> {
    return request(this.services.serverSettings, route, body);
  }

  async status(): Promise<Status> {
    const status = await this.call('status', { settings: this.runSettings });
    this.root = status.root;
    return status;
  }

  /** Jupyter's name for a file that a page knows by its absolute path. */
  async fromRoot(path: string): Promise<string> {
    const root = this.root ?? (await this.status()).root;
    if (!withSlash(path).startsWith(withSlash(root))) {
      throw new Error(`${path} is outside the folder that Jupyter serves. Start Jupyter above it.`);
    }
    return path.slice(withSlash(root).length);
  }

  absolute(path: string): string {
    return withSlash(this.root ?? '') + path;
  }
}

function withSlash(folder: string): string {
  return folder.endsWith('/') ? folder : `${folder}/`;
}

export const IClient = new Token<Client>('seatrial:IClient');

export const clientPlugin: JupyterFrontEndPlugin<Client> = {
  id: PLUGIN,
  description: "Holds Seatrial's settings, and talks to its server extension.",
  provides: IClient,
  requires: [ISettingRegistry],
  activate: async (app: JupyterFrontEnd, registry: ISettingRegistry) =>
    new Client(app.serviceManager, await registry.load(PLUGIN))
};
