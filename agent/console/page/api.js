// Requests to the agent. Addresses are relative, so that any forwarded port will do.

const SESSION = 'poolwatch-session';

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const statusOf = (error) => (error instanceof ApiError ? error.status : undefined);
/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @typedef {{method?: string, body?: object, seconds?: number, secret?: string}} Options */

/** The body of the answer. @param {string} path @param {Options} options */
export async function request(path, { method, body, seconds = 4, secret } = {}) {
  let response, text;
  try {
    response = await fetch(`api/v1/${path}`, {
      method,
      headers: { Authorization: `Bearer ${secret ?? sessionStorage.getItem(SESSION)}` },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(seconds * 1000),
    });
    text = await response.text();
  } catch {
    throw new ApiError(0, 'The agent did not answer.');
  }
  if (response.ok) return text;
  if (response.headers.get('Content-Type') !== 'application/json') {
    throw new ApiError(0, `Something between here and the agent answered ${response.status}.`);
  }
  throw new ApiError(response.status, /** @type {{error: string}} */ (JSON.parse(text)).error);
}

/** @template T @param {string} path @param {Options} [options] @returns {Promise<T>} */
export const call = async (path, options) => JSON.parse(await request(path, options));

/**
 * @param {{application: string, pool: string, process_index?: number}} id
 * @param {string} [route] Such as "/history".
 * @param {Record<string, string>} [parameters]
 */
export function poolPath({ application, pool, process_index }, route = '', parameters = {}) {
  // A browser would resolve these, even percent-encoded, into some other route.
  if (pool === '.' || pool === '..') {
    throw new ApiError(400, `A browser cannot ask for a pool named "${pool}". Use the CLI.`);
  }
  const query = new URLSearchParams({ application, ...parameters });
  if (process_index !== undefined) query.set('process_index', String(process_index));
  return `pools/${encodeURIComponent(pool)}${route}?${query.toString()}`;
}

/** @param {PoolId} id */
export const keyOf = (id) => JSON.stringify([id.application, id.process_index, id.pool]);

export const hasSession = () => sessionStorage.getItem(SESSION) !== null;
export const endSession = () => sessionStorage.removeItem(SESSION);

/** Spends the code of a link. @param {string} secret */
export async function startSession(secret) {
  /** @type {{session: string}} */
  const { session } = await call('console/sessions', { method: 'POST', secret, seconds: 15 });
  sessionStorage.setItem(SESSION, session);
}
