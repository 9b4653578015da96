// Which alerts and notices are new to this browser: those that came since its first visit, and have
// not been opened or marked as seen.
import { server } from "./api.js";

const MOST_OPENED = 2000;
const key = () => `pagetide seen ${server.status.source}`;
// For a browser that stores nothing.
let fallback = null;

function save(seen) {
  fallback = seen;
  try {
    localStorage.setItem(key(), JSON.stringify(seen));
  } catch {}
  return seen;
}

function load() {
  try {
    fallback = JSON.parse(localStorage.getItem(key())) ?? fallback;
  } catch {}
  // While records are still being read, there is no telling which were there before.
  return fallback ?? (server.status.loading ? null : markAllSeen());
}

export const markAllSeen = () =>
  save({ until: server.status.last_arrival_at ?? new Date(0).toISOString(), opened: [] });

/** Alerts that arrived after this time may be new. */
export const seenUntil = () => load()?.until;

export function isNew({ id, arrived_at: arrived }) {
  const seen = load();
  return seen !== null && Date.parse(arrived) > Date.parse(seen.until) && !seen.opened.includes(id);
}

export function markOpened(id) {
  const seen = load();
  if (seen && !seen.opened.includes(id))
    save({ ...seen, opened: [...seen.opened, id].slice(-MOST_OPENED) });
}
