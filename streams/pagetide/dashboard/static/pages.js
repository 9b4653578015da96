// The table of all pages.
import { address } from "./address.js";
import { server } from "./api.js";
import { anyOf, choice, search } from "./controls.js";
import { pagedList } from "./loading.js";
import {
  badge,
  bare,
  button,
  card,
  count,
  empty,
  foreign,
  healthBadge,
  maybe,
  pace,
  pageLink,
  when,
} from "./parts.js";
import { watchForm } from "./watching.js";

const { el, number, duration } = plain;
const FILTERS = ["q", "class", "intent", "health"];
// For each key to sort by: its heading, its first order, and its cell.
const COLUMNS = {
  title: [
    "Page",
    "asc",
    (page) => [
      el(
        "div.clamped",
        page.watched === false && badge("not watched", "muted"),
        healthBadge(page),
        pageLink(page.url, page.title || page.url),
      ),
      page.title && el("div.clamped.small.soft", foreign(bare(page.url))),
    ],
  ],
  last_change: ["Last change", "desc", (page) => maybe(page.last_change_at, when)],
  interval: ["Changes", "asc", (page) => pace(page.changes, page.interval_s, page)],
  knot: ["Knot", "asc", (page) => (page.knot_s ? duration(page.knot_s) : maybe(page.shape))],
  visitors: ["Visitors", "desc", (page) => number(page.visitors)],
  class: ["Revisits", "asc", (page) => maybe(page.class)],
  intent: ["Intent", "asc", (page) => maybe(page.intent)],
};

export function pages() {
  const question = () => ({
    ...address.pick(FILTERS),
    sort: address.get("sort") ?? "last_change",
    order: address.get("order") ?? "desc",
  });
  function heading([sort, [name, first]]) {
    const sorted = question().sort === sort && question().order;
    const order = sorted ? { asc: "desc", desc: "asc" }[sorted] : first;
    return el(
      "th",
      { scope: "col", "aria-sort": sorted && `${sorted}ending` },
      button(name, () => list.change({ sort, order }), { class: "sort", "data-key": sort }),
    );
  }
  const row = (page) =>
    el(
      "tr",
      Object.values(COLUMNS).map(([name, , cell]) => el("td", { "data-name": name }, cell(page))),
    );
  function render(items) {
    if (!items.length)
      return empty(
        [...FILTERS, "offset"].some(address.get)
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
  const list = pagedList({
    route: "pages",
    key: "offset",
    limit: 25,
    question,
    render,
    onshow: (listing) => (total.textContent = count(listing.total, "page")),
  });
  const controls = el(
    "div.controls",
    { role: "search", "aria-label": "Pages" },
    search("Search", "q", list.change, "URL, title or category"),
    choice("Revisits", "class", list.change, anyOf(["fast", "medium", "slow", "hybrid"])),
    choice("Intent", "intent", list.change, anyOf(["dynamic", "static"])),
    choice("Health", "health", list.change, anyOf(["ok", "failing", "gone"])),
    total,
  );
  const lead =
    "The knot is the time after which a page has turned over. Visitors with dynamic intent come for what changes; those with static intent come for what stays.";
  const form = server.may("pages") && watchForm(list.load);
  return { node: card("Pages", lead, form, controls, list.node), load: list.load };
}
