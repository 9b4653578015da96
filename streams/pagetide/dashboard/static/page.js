// One page: its figures, its curves, its content by rate, and its fetches.
import { address } from "./address.js";
import { get, getIfAny, server } from "./api.js";
import { clickCard, objection } from "./clicks.js";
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
  tagBadges,
  trail,
  trouble,
  when,
} from "./parts.js";
import { resonance } from "./resonance.js";
import { timeline } from "./timeline.js";
import { watchPanel } from "./watching.js";

const { DAY, el, fill, number, duration } = plain;
// An estimate is worth showing where it is this much faster than what was seen.
const FASTER = 2;
// Two intervals that differ by this factor are both shown.
const APART = 1.5;
const NEARLY_ALL = 0.9;

function story({ change, revisit, resonance: { peak_vs_knot: place, intent } }) {
  if (!revisit.peak_s) {
    return revisit.visits
      ? "Too few visitors have come back to tell what they come for."
      : "No visits were seen, so only the page’s own history tells what matters.";
  }
  const habit = `Visitors come back after about ${duration(revisit.peak_s)}`;
  if (!place) return `${habit}. The page has no time in which it turns over to compare that with.`;
  const relation = { before: "before", at: "just as", after: "long after" }[place];
  return `${habit}, ${relation} the page turns over (${duration(change.knot.lag_s)}): they come for ${intent === "dynamic" ? "what changes" : "what stays"}.`;
}

/** Why the page's rates are not all the same. */
function caveats({ change, fetches, verdicts }, interval, hasChangedPace) {
  const [changes, perDay] = [verdicts.visible ?? 0, change.rate_per_day];
  if (changes <= 2) return null;
  const isMissing = perDay && interval && (FASTER * DAY) / perDay <= interval;
  return [
    "“Changes” counts all that a reader could see, noise too. Each element has a rate of its own, mostly a slower one. ",
    change.rate_is_lower_bound || changes >= NEARLY_ALL * fetches
      ? "It differs at nearly every fetch, so it may change more often than it is fetched. "
      : isMissing &&
        `Allowing for changes between fetches, its text is estimated to change every ${duration(DAY / perDay)} of late. `,
    hasChangedPace &&
      "Its rates are means over all that time, in which it was not always fetched as often as now.",
  ];
}

function title(url, { name, tags }, profile) {
  return [
    trail(link("pages", {}, "Pages"), [
      foreign(url),
      " ",
      /^https?:\/\//.test(url) &&
        el("a", { href: url, rel: "noreferrer", target: "_blank" }, "Open ↗"),
    ]),
    el(
      "h1.clamped",
      profile && healthBadge(profile),
      foreign(name || profile?.title || url),
      " ",
      tagBadges(tags),
    ),
  ];
}

function figures(profile) {
  const { change, revisit, fetches, fetch_interval_s: latest } = profile;
  const changes = profile.verdicts.visible ?? 0;
  // The first release's profiles lack the observed interval.
  const watched = (Date.parse(profile.last_fetch_at) - Date.parse(profile.first_fetch_at)) / 1000;
  const interval = change.observed_interval_s ?? (changes ? watched / changes : null);
  const mean = fetches > 1 ? watched / (fetches - 1) : null;
  const differs = mean && latest && Math.max(mean / latest, latest / mean) > APART;
  const fetched = (seconds) =>
    `every ${duration(seconds)}${differs ? `, of late every ${duration(latest)}` : ""}`;
  return [
    trouble(profile) && el("p.problem", trouble(profile)),
    el("p.story", story(profile), objection(profile)),
    facts([
      ["Last change", maybe(change.last_at, when)],
      ["Changes", pace(changes, interval, profile)],
      ["Fetched so far", maybe(mean, fetched)],
      [
        "Seen",
        `${count(changes, "change")} in ${count(fetches, "fetch")}${watched ? ` over ${duration(watched)}` : ""}`,
      ],
      revisit.visits && ["Visitors", number(revisit.visitors)],
      revisit.class && ["Revisits", revisit.class],
      profile.resonance.intent && ["Intent", profile.resonance.intent],
    ]),
    el("p.soft.small.estimate", caveats(profile, interval, differs)),
  ];
}

/** For a page that is watched, and has no profile yet. */
async function awaiting(main, url) {
  const [top, watch] = [el("div"), watchPanel(url, () => draw())];
  const draw = () => refill(top, title(url, watch.settings()));
  await watch.load();
  draw();
  fill(main, top, el("p.story", "It awaits its first fetch."), watch.node);
  return async () => ((await getIfAny("page", { url })) ? location.reload() : watch.load());
}

export async function pageView(main) {
  const asked = { url: address.get("url") };
  const own = server.may("pages") && (await get("watched", asked));
  if (own?.watched && !(await getIfAny("page", asked))) return awaiting(main, own.url);
  const { url } = await get("page", asked);
  const [top, past, charts, feedback] = [el("div"), el("p.small"), curves(), feedbackOn(url)];
  let profile = null;
  const watching = server.may("pages") && watchPanel(url, () => draw());
  const onchange = () => watching && watching.load();
  const [content, fetches] = [resonance(url, feedback, onchange), timeline(url, feedback)];
  const [items, clicks] = [pageItems(url, feedback, onchange), clickCard()];
  // What was just set is not in the profile until the next fetch.
  const named = () => (watching && own.watched ? watching.settings() : profile);
  const draw = () => profile && refill(top, title(url, named(), profile), figures(profile));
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
    show([answer, { total }]) {
      profile = answer;
      document.title = `${profile.name || profile.title || url} · pagetide`;
      draw();
      refill(past, total > 0 && link("history", { url }, `History: ${count(total, "version")}`));
      charts.show(profile);
      clicks.show(profile);
      feedback.update(profile);
    },
  });
  if (watching) await watching.load();
  fill(
    main,
    el("header", page.problem, top, past),
    watching && watching.node,
    el("div.columns.even", content.node, el("div", clicks.node, charts.node)),
    items.node,
    el("div.columns", fetches.node, el("div", card("Alerts", null, alerts.node), feedback.list())),
  );
  const parts = [page, content, items, alerts, fetches, watching].filter(Boolean);
  const refresh = () => Promise.all(parts.map((part) => part.load()));
  await refresh();
  return refresh;
}
