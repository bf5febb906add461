import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

/** What each route of the server extension takes and gives back. */
interface Routes {
  tour: { body: { folder: string }; reply: { path: string } };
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
