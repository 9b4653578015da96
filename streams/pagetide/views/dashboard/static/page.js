// One page: its figures, its curves, its content by rate, and its fetches.
import { get, latest } from "./api.js";
import { curves } from "./curves.js";
import {
  alertList,
  card,
  count,
  facts,
  foreign,
  healthBadge,
  maybe,
  pagedList,
  rate,
  when,
} from "./parts.js";
import { resonance } from "./resonance.js";
import { timeline } from "./timeline.js";

const { el, fill, number, duration } = plain;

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

function heading(profile) {
  const { url, change, revisit } = profile;
  return [
    el(
      "p.small.soft.trail",
      el("a", { href: "./" }, "Pages"),
      " / ",
      foreign(url),
      " ",
      /^https?:\/\//.test(url) &&
        el("a", { href: url, rel: "noreferrer", target: "_blank" }, "Open ↗"),
    ),
    el("h1.clamped", healthBadge(profile), foreign(profile.title || url)),
    el("p.story", story(profile)),
    facts([
      ["Last change", maybe(change.last_at, when)],
      ["Text changes", rate(change.rate_per_day, change.rate_is_lower_bound)],
      ["Fetched", maybe(profile.fetch_interval_s, (seconds) => `every ${duration(seconds)}`)],
      ["Seen", `${count(change.count, "change")} in ${count(profile.fetches, "fetch")}`],
      revisit.visits && ["Visitors", number(revisit.visitors)],
      revisit.class && ["Revisits", revisit.class],
      profile.resonance.intent && ["Intent", profile.resonance.intent],
    ]),
  ];
}

export async function pageView(main, address) {
  const first = await get("page", { url: address.get("url") });
  const { url } = first;
  const [top, charts, content, fetches] = [el("header"), curves(), resonance(url), timeline(url)];
  const alerts = pagedList("alerts", { url, limit: 5 }, (items) => alertList(items, false));
  fill(
    main,
    top,
    el("div.columns.even", content.node, charts.node),
    el("div.columns", fetches.node, card("Alerts", null, alerts.node)),
  );
  const show = latest((profile) => {
    document.title = `${profile.title || url} · pagetide`;
    fill(top, heading(profile));
    charts.show(profile);
  });
  const refresh = (profile = get("page", { url })) =>
    Promise.all([show(profile), content.load(), alerts.load(), fetches.load()]);
  await refresh(first);
  return refresh;
}
