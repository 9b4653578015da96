// One page: its figures, its curves, its content by rate, and its fetches.
import { address } from "./address.js";
import { get, server } from "./api.js";
import { curves } from "./curves.js";
import { feedbackOn } from "./feedback.js";
import { entryList } from "./inbox.js";
import { pageItems } from "./items.js";
import { loader, pagedList } from "./loading.js";
import {
  card,
  count,
  facts,
  foreign,
  healthBadge,
  link,
  maybe,
  pace,
  refill,
  trail,
  when,
} from "./parts.js";
import { resonance } from "./resonance.js";
import { timeline } from "./timeline.js";
import { watchSwitch } from "./watching.js";

const { DAY, el, fill, number, duration } = plain;
// An estimate is worth showing where it is this much faster than what was seen.
const FASTER = 2;

function story({ change, revisit, resonance: { peak_vs_knot: place, intent } }) {
  if (!revisit.peak_s) {
    return revisit.visits
      ? "Too few visitors have come back to tell what they come for."
      : "No visits were seen, so only the page’s own history tells what matters.";
  }
  const habit = `Visitors come back after about ${duration(revisit.peak_s)}`;
  if (!place) return `${habit}. The change curve has no knot to compare that with.`;
  const relation = { before: "before", at: "just as", after: "long after" }[place];
  return `${habit}, ${relation} the page turns over (${duration(change.knot.lag_s)}): they come for ${intent === "dynamic" ? "what changes" : "what stays"}.`;
}

/** Fetches miss the changes between them, and this says how many there may be. */
function estimate({ rate_per_day: perDay, rate_is_lower_bound: isLowerBound }, interval) {
  if (isLowerBound) return "Its text differs at every fetch, so it may change more often.";
  if (!perDay || !interval || (FASTER * DAY) / perDay > interval) return null;
  return `Allowing for changes between fetches, its text is estimated to change every ${duration(DAY / perDay)} of late.`;
}

function heading(profile) {
  const { url, change, revisit, fetches } = profile;
  const changes = profile.verdicts.visible ?? 0;
  // The first release's profiles lack the observed interval.
  const watched = (Date.parse(profile.last_fetch_at) - Date.parse(profile.first_fetch_at)) / 1000;
  const interval = change.observed_interval_s ?? (changes ? watched / changes : null);
  return [
    trail(link("./", {}, "Overview"), [
      foreign(url),
      " ",
      /^https?:\/\//.test(url) &&
        el("a", { href: url, rel: "noreferrer", target: "_blank" }, "Open ↗"),
    ]),
    el("h1.clamped", healthBadge(profile), foreign(profile.title || url)),
    profile.cause && el("p.problem", "Failing: ", foreign(profile.cause), "."),
    el("p.story", story(profile)),
    facts([
      ["Last change", maybe(change.last_at, when)],
      ["Changes", pace(changes, interval, profile)],
      ["Fetched", maybe(profile.fetch_interval_s, (seconds) => `every ${duration(seconds)}`)],
      ["Seen", `${count(changes, "change")} in ${count(fetches, "fetch")}`],
      revisit.visits && ["Visitors", number(revisit.visitors)],
      revisit.class && ["Revisits", revisit.class],
      profile.resonance.intent && ["Intent", profile.resonance.intent],
    ]),
    el("p.soft.small.estimate", changes > 2 && estimate(change, interval)),
  ];
}

export async function pageView(main) {
  const { url } = await get("page", { url: address.get("url") });
  const [top, past, charts, feedback] = [el("div"), el("span"), curves(), feedbackOn(url)];
  const [content, fetches] = [resonance(url), timeline(url, feedback)];
  const items = pageItems(url, feedback);
  const watching = server.may("pages") && watchSwitch(url);
  const alerts = pagedList({
    route: "inbox",
    label: "alerts",
    key: "alerts",
    limit: 5,
    question: () => ({ url }),
    render: (items) => entryList(items, { page: url }, "No alerts."),
  });
  const page = loader({
    ask: () => Promise.all([get("page", { url }), get("versions", { url, limit: 1 })]),
    show([profile, { total }]) {
      document.title = `${profile.title || url} · pagetide`;
      refill(top, heading(profile));
      refill(past, total > 0 && link("history", { url }, `History: ${count(total, "version")}`));
      charts.show(profile);
      feedback.update(profile);
    },
  });
  fill(
    main,
    el("header", page.problem, top, el("div.controls.tools", past, watching && watching.node)),
    el("div.columns.even", content.node, charts.node),
    items.node,
    el("div.columns", fetches.node, el("div", card("Alerts", null, alerts.node), feedback.list())),
  );
  const parts = [page, content, items, alerts, fetches, watching].filter(Boolean);
  const refresh = () => Promise.all(parts.map((part) => part.load()));
  await refresh();
  return refresh;
}
