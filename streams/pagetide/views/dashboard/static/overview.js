// All pages, the latest alerts, and rejects by reason.
import { withQuery } from "./api.js";
import {
  alertList,
  bare,
  card,
  choice,
  count,
  empty,
  foreign,
  healthBadge,
  maybe,
  pagedList,
  pageLink,
  rate,
  spaced,
  when,
} from "./parts.js";

const { el, fill, number, duration } = plain;
const SEARCH_DELAY_MS = 200;
// For each key to sort by: its heading, its first order, and its cell.
const COLUMNS = {
  url: [
    "Page",
    "asc",
    (page) => [
      el("div.clamped", healthBadge(page), pageLink(page.url, page.title || page.url)),
      page.title && el("div.clamped.small.soft", foreign(bare(page.url))),
    ],
  ],
  last_change: ["Last change", "desc", (page) => maybe(page.last_change_at, when)],
  rate: ["Changes", "desc", (page) => rate(page.rate_per_day, page.rate_is_lower_bound)],
  knot: ["Knot", "asc", (page) => (page.knot_s ? duration(page.knot_s) : maybe(page.shape))],
  visitors: ["Visitors", "desc", (page) => number(page.visitors)],
  class: ["Revisits", "asc", (page) => maybe(page.class)],
  intent: ["Intent", "asc", (page) => maybe(page.intent)],
};
const anyOf = (...values) => ({
  "": "any",
  ...Object.fromEntries(values.map((value) => [value, value])),
});

function pages(address) {
  const query = { limit: 25, sort: "last_change", order: "desc" };
  for (const key of ["q", "sort", "order", "class", "intent", "health"])
    query[key] = address.get(key) ?? query[key];
  query.offset = Number(address.get("offset"));

  function heading([sort, [name, first]]) {
    const sorted = query.sort === sort && query.order;
    const order = sorted ? { asc: "desc", desc: "asc" }[sorted] : first;
    return el(
      "th",
      { scope: "col", "aria-sort": sorted && `${sorted}ending` },
      el(
        "button.sort",
        { type: "button", "data-key": sort, onclick: () => list.filter({ sort, order }) },
        name,
      ),
    );
  }
  const row = (page) =>
    el(
      "tr",
      Object.values(COLUMNS).map(([name, , cell]) => el("td", { "data-name": name }, cell(page))),
    );
  function render(items) {
    const filtered = query.q || query.class || query.intent || query.health || query.offset;
    if (!items.length)
      return empty(
        filtered
          ? "No page matches."
          : "No pages yet. One appears within 30 seconds of its first fetch or visit.",
      );
    return el(
      "table.pages",
      el("thead", el("tr", Object.entries(COLUMNS).map(heading))),
      el("tbody", items.map(row)),
    );
  }
  const total = el("span.soft.small.total");
  const list = pagedList("pages", query, render, (found) => {
    total.textContent = count(found, "page");
    history.replaceState(
      null,
      "",
      withQuery(location.pathname, { ...query, limit: null, offset: query.offset || null }),
    );
  });

  let timer;
  const search = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => list.filter({ q: target.value }), SEARCH_DELAY_MS);
  };
  const filter = (label, key, choices) =>
    choice(label, choices, query[key], (value) => list.filter({ [key]: value }));
  const controls = el(
    "div.controls",
    { role: "search" },
    el(
      "label.field.wide",
      "Search",
      el("input", {
        type: "search",
        value: query.q,
        maxlength: 500,
        placeholder: "URL, title or category",
        oninput: search,
      }),
    ),
    filter("Revisits", "class", anyOf("fast", "medium", "slow", "hybrid")),
    filter("Intent", "intent", anyOf("dynamic", "static")),
    filter("Health", "health", anyOf("ok", "failing", "gone")),
    total,
  );
  const lead =
    "The knot is the time after which a page has turned over. Visitors with dynamic intent come for what changes; those with static intent come for what stays.";
  return { ...list, node: card("Pages", lead, controls, list.node) };
}

function rejectList(rejects) {
  const place = ({ file, line, topic, partition, offset }) =>
    file ? `${file}:${line ?? ""}` : topic && `${topic} ${partition}@${offset}`;
  const item = (reject) =>
    el(
      "li",
      el("strong", spaced(reject.reason)),
      ` × ${number(reject.count)}`,
      el("div.small.soft", foreign(reject.message)),
      el("code.soft", place(reject.source)),
    );
  return rejects.length ? el("ol.alerts", rejects.map(item)) : empty("No input was rejected.");
}

export async function overview(main, address) {
  const table = pages(address);
  const alerts = pagedList("alerts", { limit: 8 }, (items) => alertList(items, true));
  const rejects = pagedList("rejects", { limit: 50 }, rejectList);
  const refresh = () => Promise.all([table.load(), alerts.load(), rejects.load()]);
  await refresh();
  fill(
    main,
    el("h1.unseen", "Overview"),
    el(
      "div.columns",
      table.node,
      el("div", card("Recent alerts", null, alerts.node), card("Rejects", null, rejects.node)),
    ),
  );
  return refresh;
}
