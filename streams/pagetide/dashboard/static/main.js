// Shows the view that the address names, and refreshes it while records arrive.
import { alertView, noticeView } from "./alert.js";
import { explain, get, isFinal, Refusal, sentence, server } from "./api.js";
import { historyView } from "./history.js";
import { inboxView, pagesView } from "./overview.js";
import { pageView } from "./page.js";
import { foreign, link } from "./parts.js";

const { el, fill, number, time } = plain;
const POLL_MS = 2000;
const [main, statusLine, warnings] = ["main", "#status", "#warnings"].map((selector) =>
  document.querySelector(selector),
);
const VIEWS = {
  pages: pagesView,
  page: pageView,
  alert: alertView,
  notice: noticeView,
  history: historyView,
};
const name = location.pathname.split("/").pop();
const view = VIEWS[name] ?? inboxView;
document.querySelector(`.top nav a[href="${name || "./"}"]`)?.setAttribute("aria-current", "page");

// A view is empty when the browser would restore its place, so that is done once it is filled.
history.scrollRestoration = "manual";
const keepPlace = () => history.replaceState({ top: scrollY }, "");
for (const event of ["click", "keydown", "beforeunload"])
  addEventListener(
    event,
    ({ repeat }) => repeat || refresh === null || isKept() || keepPlace(),
    true,
  );
const isKept = () => (history.state?.top ?? 0) === scrollY;

function takePlace() {
  if (history.state) scrollTo(0, history.state.top);
  else document.getElementById(location.hash.slice(1))?.scrollIntoView({ block: "center" });
}

/** Only what differs is written, since a screen reader speaks each write. */
let said = "";
function say(status, problems) {
  const [line, lines] = [status ? describe(status, problems) : "", problems.map(sentence)];
  const backlogs = status?.failing_receivers ?? [];
  if (statusLine.textContent !== line) statusLine.textContent = line;
  if (said === (said = JSON.stringify([lines, backlogs]))) return;
  fill(
    warnings,
    lines.map((text) => el("p.problem", text)),
    backlogs.map(({ receiver, records }) =>
      el(
        "details.backlog",
        el("summary", `What waits for ${receiver}`),
        el(
          "ol",
          records.map(({ kind, id, summary }) => el("li", link(kind, { id }, foreign(summary)))),
        ),
      ),
    ),
  );
}

function describe({ source, live, loading, records, unreadable, last_fetch_at: at }, problems) {
  const state = loading && `reading, ${number(records)} records so far`;
  const latest = at ? `latest fetch ${time(at)}` : "no fetch yet";
  const lost = unreadable && `${number(unreadable)} unreadable records left out`;
  const parts = [source, state || (live && !problems.length && "live"), !loading && latest, lost];
  return [...parts, "times in UTC"].filter(Boolean).join(" · ");
}

/** A view fills `main`, and gives the function that brings it up to date. */
async function open() {
  try {
    const update = await view(main);
    takePlace();
    return update;
  } catch (error) {
    if (!isFinal(error)) throw error;
    fill(
      main,
      el("h1", "Nothing to show"),
      el("p.empty", explain(error)),
      el("a", { href: "./" }, "Back to the inbox"),
    );
    return null;
  }
}

let refresh = null;
let seen = null;
async function poll() {
  try {
    if (document.hidden && seen) return;
    const status = (server.status = await get("status"));
    const version = `${status.revision} ${status.loading}`;
    if (version !== seen) {
      if (refresh) await refresh();
      else refresh = await open();
    }
    seen = version;
    say(status, status.warnings);
  } catch (error) {
    if (!(error instanceof Refusal)) console.error(error);
    say(server.status, [`${explain(error)} Trying again`]);
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

// A view that Back restores from the browser's cache has missed what was opened meanwhile.
addEventListener("pageshow", ({ persisted }) => persisted && refresh?.());
poll();
