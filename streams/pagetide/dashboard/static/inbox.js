// Alerts and notices, with their filters.
import { address } from "./address.js";
import { get, server, withQuery } from "./api.js";
import { anyOf, choice, dayControls, days, search } from "./controls.js";
import { loader, pagedList } from "./loading.js";
import {
  badge,
  bare,
  button,
  card,
  count,
  empty,
  foreign,
  link,
  spaced,
  tagBadges,
  when,
} from "./parts.js";
import { markAllRead, seenUntil, stateOf } from "./seen.js";

const { el, number } = plain;
// In the address of the inbox, and of each alert that is opened from it.
export const FILTERS = [
  "text",
  "from",
  "to",
  "type",
  "tag",
  "name",
  "team",
  "rule",
  "page",
  "after",
];
export const ON_A_SCREEN = 20;
// No team has this name.
const NO_TEAM = "@";
const CALM = ["content", "recovered", "site_change", "page_added", "page_removed"];

/** The filters as the API takes them. */
export function inboxFilter() {
  const { text, type, tag, name, team, rule, page, after } = address.pick(FILTERS);
  const who = team === NO_TEAM ? "" : team;
  return { q: text, type, tag, name, team: who, rule, url: page, arrived_after: after, ...days() };
}

export const entryLink = ({ kind, id }, filters, text) => link(kind, { id, ...filters }, text);

export function entryList(entries, filters, whenEmpty) {
  function item(entry) {
    const { id, type, url, title, site, rule, team, name, tags } = entry;
    const [state, page] = [stateOf(entry), title || (url ? bare(url) : !name && site)];
    const where = [
      name && foreign(name),
      page && page !== name && el(name ? "span.soft" : "span", name && " · ", foreign(page)),
    ];
    return el(
      `li.${state}`,
      { id: `at-${id}` },
      !filters.page && el("div.where", { title: url }, where),
      entryLink(entry, filters, foreign(entry.summary)),
      el(
        "div.small.soft",
        state === "new" ? badge("new", "fresh") : el("span.unseen", `${state}, `),
        when(entry.fetched_at),
        " ",
        type !== "content" && badge(spaced(type), CALM.includes(type) ? "plain" : "warn"),
        tagBadges(tags),
        team && badge(`team ${team}`),
        rule && badge(`rule ${rule}`),
      ),
    );
  }
  return entries.length ? el("ol.alerts", entries.map(item)) : empty(whenEmpty);
}

export function inbox() {
  const isFiltered = () => FILTERS.some(address.get);
  const total = el("span.soft.small", { role: "status" });
  const render = (entries) =>
    entryList(
      entries,
      address.pick([...FILTERS, "skip"]),
      isFiltered() || address.get("skip") ? "Nothing matches." : noneYet(),
    );
  const noneYet = () =>
    server.may("pages") && !server.status.last_fetch_at
      ? "No alerts yet. Add a page above, and its changes will show here."
      : "No alerts yet.";
  const list = pagedList({
    route: "inbox",
    label: "alerts",
    key: "skip",
    limit: ON_A_SCREEN,
    question: inboxFilter,
    render,
    onshow(listing) {
      total.textContent = `${number(listing.total)} ${isFiltered() ? "found" : "in all"}`;
      clear.hidden = !isFiltered();
      feed.href = withQuery("api/feed", { ...inboxFilter(), arrived_after: null });
    },
  });
  const [type, tag, name, team, rule] = ["Type", "Tag", "Name", "Team", "Rule"].map((label) =>
    choice(label, label.toLowerCase(), list.change, anyOf([])),
  );
  const clear = el("a.small", { href: "./", hidden: !isFiltered() }, "Clear the filters");
  const feed = el("a.small", { type: "application/atom+xml" }, "Feed");
  const arrivals = button("", () => list.change({ after: seenUntil() }), {
    class: "quiet small",
    hidden: true,
  });
  const readAll = button("Mark all as read", seeAll, { class: "quiet small total" });
  const extras = loader({
    question: seenUntil,
    ask: (until) =>
      Promise.all([get("filters"), until && get("inbox", { arrived_after: until, limit: 100 })]),
    show([{ types, tags, names, teams, rules }, arrived]) {
      type.offer(anyOf(types, spaced));
      for (const [key, [node, values]] of Object.entries({
        tag: [tag, tags],
        name: [name, names],
        team: [team, teams],
        rule: [rule, rules],
      })) {
        node.offer([...anyOf(values), ...(node === team ? [[NO_TEAM, "none"]] : [])]);
        node.hidden = !values.length && !address.get(key);
      }
      const opened = arrived?.items.filter((each) => stateOf(each) !== "new").length;
      const unseen = arrived ? arrived.total - opened : 0;
      arrivals.hidden = !unseen;
      arrivals.textContent = count(unseen, "new arrival");
    },
  });
  const load = () => Promise.all([list.load().then(list.redraw), extras.load()]);
  function seeAll() {
    markAllRead();
    address.set({ after: null });
    return load();
  }
  const node = card(
    "Inbox",
    null,
    el(
      "div.controls.filters",
      { role: "search", "aria-label": "Alerts and notices" },
      search("Search", "text", list.change, "Words, a name or a URL"),
      el(
        "details.rest",
        // On a phone they would fill the first screen.
        { open: matchMedia("(min-width: 52rem)").matches || FILTERS.slice(1).some(address.get) },
        el("summary.small", "Filters"),
        el("div.controls", dayControls(list.change), type, tag, name, team, rule),
      ),
    ),
    el("div.controls", total, clear, arrivals, readAll, feed),
    extras.problem,
    list.node,
  );
  return { node, load };
}
