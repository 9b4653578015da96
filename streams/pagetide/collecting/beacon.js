// Tells pagetide that this page was opened. The id is random, and stays with this origin.
// With data-highlight, it also marks what is new since this browser last had the page.
if (navigator.globalPrivacyControl || navigator.doNotTrack === "1") return;
const { src, dataset } = document.currentScript;
const [HOUR_MS, MOST_PAGES, RETRIES_MS] = [3600_000, 200, [0, 1000, 3000]];

async function send() {
  localStorage.pagetide ||= crypto.getRandomValues(new Uint32Array(4)).join("-");
  const visit = { url: location.href, visitor: localStorage.pagetide, referrer: document.referrer };
  const body = JSON.stringify(visit);
  await fetch(new URL("visit", src), {
    method: "POST",
    body,
    keepalive: true,
    credentials: "omit",
  });
}

/** Without what only says how the visitor came. */
function pageAddress() {
  const query = location.search.slice(1).split("&");
  const kept = query.filter((part) => part && !/^(utm_|mc_|_ga|_gl|\w*clid=)/i.test(part));
  const route = /^#[/!]/.test(location.hash) ? location.hash : "";
  return location.pathname + (kept.length ? `?${kept.join("&")}` : "") + route;
}

/** When the page was last seen, if it was. That is now. */
function lastSeen(address) {
  let times = {};
  try {
    times = JSON.parse(localStorage["pagetide-seen"]);
  } catch {}
  const { [address]: last, ...others } = times ?? {};
  const kept = [...Object.entries(others).slice(1 - MOST_PAGES), [address, Date.now()]];
  localStorage["pagetide-seen"] = JSON.stringify(Object.fromEntries(kept));
  return last;
}

async function showNews() {
  const address = pageAddress();
  const since = lastSeen(address);
  if (!since) return;
  // The whole hour says less of the visitor, and lets caches share the answer.
  const t = (since - (since % HOUR_MS)) / 1000;
  const query = new URLSearchParams({ url: location.origin + address, t });
  const options = { cache: "no-cache", credentials: "omit" };
  let { news } = await (await fetch(new URL(`since?${query}`, src), options)).json();
  if (document.readyState === "loading")
    await new Promise((done) => document.addEventListener("DOMContentLoaded", done));
  // Scripts may still be drawing the page.
  for (const wait of RETRIES_MS) {
    if (news.length) await new Promise((done) => setTimeout(done, wait));
    news = highlight(news, since, dataset.highlight || "New since your last visit");
  }
}

// With no storage or no collector, the page goes on as it is.
const start = () => Promise.allSettled([send(), "highlight" in dataset && showNews()]);
if (document.prerendering) document.addEventListener("prerenderingchange", start, { once: true });
else start();
addEventListener("pageshow", (event) => event.persisted && start());
