// A view's state, kept in its address so that Back, a reload and a shared link bring it back.
import { withQuery } from "./api.js";

const state = Object.fromEntries(new URLSearchParams(location.search));
// Browsers let a page change its address 100 times in 30 s, and a dragged slider would pass that.
// After a burst, each change waits for a pause.
const [BURST, PAUSE_MS] = [20, 400];
let [timer, isBehind, rested] = [null, false, 0];

function write() {
  const now = performance.now();
  const wait = rested - now - BURST * PAUSE_MS;
  clearTimeout(timer);
  if (wait > 0) {
    isBehind = true;
    timer = setTimeout(write, wait);
    return;
  }
  rested = Math.max(rested, now) + PAUSE_MS;
  flush();
}

function flush() {
  isBehind = false;
  history.replaceState(history.state, "", withQuery(location.pathname, state));
}

// Before the page is left.
for (const event of ["click", "beforeunload"])
  addEventListener(event, () => isBehind && flush(), { capture: true });

export const address = {
  /** Null for what is missing or empty. */
  get: (key) => state[key] || null,
  flag: (key) => ({ true: true, false: false })[state[key]] ?? null,
  pick: (keys) => Object.fromEntries(keys.map((key) => [key, address.get(key)])),
  /** Null and "" take a key out. */
  set(changes) {
    for (const [key, value] of Object.entries(changes))
      state[key] = value == null || value === "" ? null : String(value);
    write();
  },
};
