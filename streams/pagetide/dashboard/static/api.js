// Asking the server.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Whether asking again would get the same refusal. */
export const isFinal = (error) => error instanceof Refusal && error.status < 500;

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1).replace(/\.?$/, ".")}`;
export const explain = (error) =>
  sentence(error instanceof Refusal ? error.message : "the server does not answer");

/** Parameters that are null are left out. */
export function withQuery(path, parameters) {
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value != null),
  );
  return query.size ? `${path}?${query}` : path;
}

const TIMEOUT_MS = 60_000;

async function request(path, options) {
  // From `location`, which unlike the document's base has no user name and password in it.
  const response = await fetch(new URL(path, location.origin + location.pathname), {
    ...options,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.ok) return response.json();
  // A proxy's answer is not JSON.
  const why = (await response.json().catch(() => null))?.error;
  throw new Refusal(why || `the server answered with status ${response.status}`, response.status);
}

export const get = (route, parameters = {}) => request(withQuery(`api/${route}`, parameters));

export const post = (route, body) =>
  request(`api/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** Null where the server has no such thing. */
export const getIfAny = (route, parameters) =>
  get(route, parameters).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

/** The latest answer to `status`, which main.js keeps up to date. */
export const server = { status: null, may: (what) => server.status.writes.includes(what) };
