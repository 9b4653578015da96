// Shows the view that the address names, and refreshes it while records arrive.
import { alertView } from "./alert.js";
import { get, Refusal } from "./api.js";
import { overview } from "./overview.js";
import { pageView } from "./page.js";

const { el, fill, number, time } = plain;
const POLL_MS = 2000;
const main = document.querySelector("main");
const statusLine = document.querySelector("#status");
const view = { page: pageView, alert: alertView }[location.pathname.split("/").pop()] ?? overview;

function say(text) {
  if (statusLine.textContent !== text) statusLine.textContent = text;
}

function describe({ source, live, loading, records, unreadable, last_read_at: readAt }) {
  const following = readAt ? `live, last record at ${time(readAt)}` : "live, no record yet";
  const state = loading ? `reading, ${number(records)} records so far` : live && following;
  const lost = unreadable && `${number(unreadable)} unreadable records left out`;
  return [source, state, lost, "times in UTC"].filter(Boolean).join(" · ");
}

/** A view fills `main`, and gives the function that brings it up to date. */
async function open() {
  try {
    return await view(main, new URLSearchParams(location.search));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    fill(
      main,
      el("h1", "Nothing to show"),
      el("p.empty", error.sentence),
      el("a", { href: "./" }, "Back to all pages"),
    );
    return null;
  }
}

let refresh = null;
let seen = null;
async function poll() {
  try {
    if (document.hidden && seen) return;
    const status = await get("status");
    const version = `${status.records} ${status.loading}`;
    if (version !== seen) {
      if (refresh) await refresh();
      else refresh = await open();
    }
    seen = version;
    say(describe(status));
  } catch (error) {
    console.error(error);
    say(error instanceof Refusal ? error.sentence : "The server does not answer. Trying again.");
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

poll();
