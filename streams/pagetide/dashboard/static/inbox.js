// Alerts and notices, with their filters.
import { address } from "./address.js";
import { get } from "./api.js";
import { anyOf, choice, dayControls, days, search } from "./controls.js";
import { loader, pagedList } from "./loading.js";
import { badge, bare, button, card, count, empty, foreign, link, spaced, when } from "./parts.js";
import { isNew, markAllSeen, seenUntil } from "./seen.js";

const { el, number } = plain;
// In the address of the inbox, and of each alert that is opened from it.
export const FILTERS = ["text", "from", "to", "type", "team", "rule", "page", "after"];
// No team has this name.
const NO_TEAM = "@";
const CALM = ["content", "recovered", "site_change"];

/** The filters as the API takes them. */
export function inboxFilter() {
  const { text, type, team, rule, page, after } = address.pick(FILTERS);
  const who = team === NO_TEAM ? "" : team;
  return { q: text, type, team: who, rule, url: page, arrived_after: after, ...days() };
}

export const entryLink = ({ kind, id }, filters, text) => link(kind, { id, ...filters }, text);

export function entryList(entries, filters, whenEmpty) {
  function item(entry) {
    const { type, url, title, site, rule, team } = entry;
    const name = title || (url ? bare(url) : site);
    return el(
      isNew(entry) ? "li.new" : "li",
      !filters.page && el("div.where", { title: url }, foreign(name)),
      entryLink(entry, filters, foreign(entry.summary)),
      el(
        "div.small.soft",
        isNew(entry) && badge("new", "fresh"),
        when(entry.fetched_at),
        " ",
        type !== "content" && badge(spaced(type), CALM.includes(type) ? "plain" : "warn"),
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
      isFiltered() || address.get("skip") ? "Nothing matches." : "No alerts yet.",
    );
  const list = pagedList({
    route: "inbox",
    label: "alerts",
    key: "skip",
    limit: 10,
    question: inboxFilter,
    render,
    onshow(listing) {
      total.textContent = `${number(listing.total)} ${isFiltered() ? "found" : "in all"}`;
      clear.hidden = !isFiltered();
    },
  });
  const [type, team, rule] = ["Type", "Team", "Rule"].map((name) =>
    choice(name, name.toLowerCase(), list.change, anyOf([])),
  );
  const clear = el("a.small", { href: "./", hidden: !isFiltered() }, "Clear the filters");
  const arrivals = button("", () => list.change({ after: seenUntil() }), { class: "quiet" });
  const news = el(
    "p.news.small",
    { hidden: true },
    arrivals,
    button("Mark all as seen", seeAll, { class: "quiet" }),
  );
  const extras = loader({
    question: seenUntil,
    ask: (until) =>
      Promise.all([get("filters"), until && get("inbox", { arrived_after: until, limit: 100 })]),
    show([{ types, teams, rules }, arrived]) {
      type.offer(anyOf(types, spaced));
      team.offer([...anyOf(teams), [NO_TEAM, "none"]]);
      rule.offer(anyOf(rules));
      team.hidden = !teams.length && !address.get("team");
      rule.hidden = !rules.length && !address.get("rule");
      const unseen = arrived ? arrived.total - arrived.items.filter((it) => !isNew(it)).length : 0;
      news.hidden = !unseen;
      arrivals.textContent = count(unseen, "new arrival");
    },
  });
  const load = () => Promise.all([list.load().then(list.redraw), extras.load()]);
  function seeAll() {
    markAllSeen();
    node.querySelector("input").focus({ preventScroll: true });
    address.set({ after: null });
    return load();
  }
  const node = card(
    "Inbox",
    null,
    el(
      "div.controls.filters",
      { role: "search", "aria-label": "Alerts and notices" },
      search("Text", "text", list.change, "Words, a title or a URL"),
      dayControls(list.change),
      type,
      team,
      rule,
    ),
    el("div.controls", total, clear),
    news,
    extras.problem,
    list.node,
  );
  return { node, load };
}
