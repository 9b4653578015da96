// Asking the server.

export class Refusal extends Error {
  get sentence() {
    return `${this.message[0].toUpperCase()}${this.message.slice(1)}`;
  }
}

/** Parameters that are null or empty are left out. */
export function withQuery(path, parameters) {
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value != null && value !== ""),
  );
  return query.size ? `${path}?${query}` : path;
}

export async function get(route, parameters = {}) {
  // From `location`, which unlike the document's base has no user name and password in it.
  const response = await fetch(
    new URL(withQuery(`api/${route}`, parameters), location.origin + location.pathname),
  );
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

/** Null where the server has no such thing. */
export const getIfAny = (route, parameters) =>
  get(route, parameters).catch((error) =>
    error instanceof Refusal ? null : Promise.reject(error),
  );

/** Wraps `show`, which then gets only the answer to the latest question, and only if it is new. */
export function latest(show) {
  let [asked, shown] = [0, null];
  return async (question) => {
    const turn = ++asked;
    const answer = await question;
    const text = JSON.stringify(answer);
    if (turn !== asked || text === shown) return;
    shown = text;
    await show(answer);
  };
}
