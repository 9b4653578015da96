// The table of all pages.
import { address } from "./address.js";
import { withQuery } from "./api.js";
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

const { el, number, duration } = plain;
const FILTERS = ["q", "class", "intent", "health", "tag"];
// For each key to sort by: its heading, its first order, and its cell.
const COLUMNS = {
  title: [
    "Page",
    "asc",
    (page) => [
      el(
        "div.clamped",
        page.watched === false && badge("not watched", "muted"),
        page.paused && badge("paused", "muted"),
        page.watched && !page.paused && !page.fetches && badge("awaits its first fetch"),
        healthBadge(page),
        pageLink(page.url, page.name || page.title || page.url),
      ),
      (page.name || page.title) && el("div.clamped.small.soft", foreign(bare(page.url))),
      page.tags.map((tag) =>
        el("a.badge.tag", { href: withQuery("pages", { tag }) }, foreign(tag)),
      ),
    ],
  ],
  last_change: ["Last change", "desc", (page) => maybe(page.last_change_at, when)],
  interval: ["Changes", "asc", (page) => pace(page.changes, page.interval_s, page)],
  knot: [
    "Turns over in",
    "asc",
    (page) => (page.knot_s ? duration(page.knot_s) : maybe(page.shape)),
  ],
  visitors: ["Visitors", "desc", (page) => number(page.visitors)],
  class: ["Revisits", "asc", (page) => maybe(page.class)],
  intent: ["Intent", "asc", (page) => maybe(page.intent)],
};
const TERMS = {
  Changes: "How often a fetch finds something that a reader could see, noise included.",
  "Turns over in":
    "The time after which all that changes on the page has been replaced, also called its knot. A flat page hardly changes, and a sloped one has not turned over yet.",
  Revisits:
    "How soon visitors come back: fast is within an hour, medium up to a day, slow after that, and hybrid both fast and slow.",
  Intent:
    "With dynamic intent visitors come for what changes, and with static intent for what stays.",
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
    search("Search", "q", list.change, "A name, title, tag or URL"),
    choice("Revisits", "class", list.change, anyOf(["fast", "medium", "slow", "hybrid"])),
    choice("Intent", "intent", list.change, anyOf(["dynamic", "static"])),
    choice("Health", "health", list.change, anyOf(["ok", "failing", "gone"])),
    address.get("tag") &&
      el("a.small", { href: "pages" }, "All tags, not only ", foreign(address.get("tag"))),
    total,
  );
  const terms = el(
    "details.inner.small",
    el("summary", "What the columns mean"),
    el(
      "dl.fields",
      Object.entries(TERMS).map(([term, meaning]) => [el("dt", term), el("dd", meaning)]),
    ),
  );
  return { node: card("Pages", null, controls, list.node, terms), load: list.load };
}
