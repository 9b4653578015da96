// What this browser has read. An alert or notice is unread until it is opened or all are marked as
// read, and new if it also came since the first visit.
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

const begin = (isRead) =>
  save({ until: server.status.last_arrival_at ?? new Date(0).toISOString(), opened: [], isRead });

function load() {
  try {
    fallback = JSON.parse(localStorage.getItem(key())) ?? fallback;
  } catch {}
  // While records are still being read, there is no telling which were there before.
  return fallback ?? (server.status.loading ? null : begin(false));
}

export const markAllRead = () => begin(true);

/** Alerts that arrived after this time may be new. */
export const seenUntil = () => load()?.until;

/** "new", "unread" or "read". */
export function stateOf({ id, arrived_at: arrived }) {
  const seen = load();
  if (seen?.opened.includes(id)) return "read";
  if (seen && Date.parse(arrived) > Date.parse(seen.until)) return "new";
  return seen?.isRead ? "read" : "unread";
}

export function markOpened(id) {
  const seen = load();
  if (seen && !seen.opened.includes(id))
    save({ ...seen, opened: [...seen.opened, id].slice(-MOST_OPENED) });
}
