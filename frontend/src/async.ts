import { showErrorMessage } from '@jupyterlab/apputils';
import { ServerConnection } from '@jupyterlab/services';

/** Runs `work` one call at a time. All the calls that come meanwhile make one more. */
export function coalesced(work: () => Promise<void>): () => void {
  let state: 'idle' | 'running' | 'again' = 'idle';
  const run = (): void => {
    if (state !== 'idle') {
      state = 'again';
      return;
    }
    state = 'running';
    void work().finally(() => {
      const isWanted = state === 'again';
      state = 'idle';
      if (isWanted) {
        run();
      }
    });
  };
  return run;
}

export function describe(error: unknown): string {
  if (error instanceof ServerConnection.NetworkError) {
    return 'The Jupyter server does not answer. This will catch up once it is running again.';
  }
  return error instanceof Error ? error.message : String(error);
}

/** Do what the user asked for, or tell them why it could not be done. */
export async function reporting<T>(title: string, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    await showErrorMessage(title, describe(error));
    return undefined;
  }
}
