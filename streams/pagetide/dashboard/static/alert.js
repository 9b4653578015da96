// One alert or notice: why it was sent, what changed, and the way to the next.
import { address } from "./address.js";
import { get, getIfAny, server, withQuery } from "./api.js";
import { edits } from "./edits.js";
import { threshold } from "./element.js";
import { feedbackOn } from "./feedback.js";
import { entryLink, FILTERS, inboxFilter, ON_A_SCREEN } from "./inbox.js";
import { alertItems } from "./items.js";
import { loader } from "./loading.js";
import {
  bare,
  card,
  count,
  facts,
  foreign,
  link,
  pageLink,
  refill,
  spaced,
  tagBadges,
  trail,
  when,
} from "./parts.js";
import { changePicture, screenshots } from "./pictures.js";
import { markOpened } from "./seen.js";

const { el, fill, number } = plain;
// Characters. A longer text is prose, whatever figures it has.
const LONGEST_FIGURE = 80;

/** The way back to the inbox, and to the entries on either side under its filters. */
function frame({ id, summary }, ...steps) {
  const filters = address.pick(FILTERS);
  const around = el("nav.around", { "aria-label": "Other alerts" });
  const home = link("./", { ...filters, page: null, skip: address.get("skip") }, "Inbox");
  let targets = {};
  const { problem, load } = loader({
    ask: () => get("neighbours", { id, ...inboxFilter() }),
    show({ newer, older, position, total }) {
      const step = (entry, text, hint) =>
        entry
          ? Object.assign(entryLink(entry, filters, text), { title: `${hint}: ${entry.summary}` })
          : el("span.soft", text);
      const [back, on] = [
        step(newer, "← Previous", "Newer (key k)"),
        step(older, "Next →", "Older (key j)"),
      ];
      const place = position && el("span.soft", `${number(position)} of ${number(total)}`);
      refill(around, back, place, on);
      targets = { k: back, p: back, ArrowLeft: back, j: on, n: on, ArrowRight: on, u: home };
      // The way back leads to where the inbox shows this entry.
      const skip = Math.trunc((position - 1) / ON_A_SCREEN) * ON_A_SCREEN;
      if (position && !filters.page)
        home.href = `${withQuery("./", { ...filters, skip: skip || null })}#at-${id}`;
    },
  });
  addEventListener("keydown", ({ key, target, altKey, ctrlKey, metaKey, shiftKey }) => {
    if (altKey || ctrlKey || metaKey || shiftKey || target.closest("input, select, textarea"))
      return;
    if (targets[key]?.href) targets[key].click();
  });
  document.title = `${summary} · pagetide`;
  markOpened(id);
  return { nodes: [el("div.top-line", trail(home, ...steps), around), problem], load };
}

function whatChanged(record, action, ...more) {
  const changed = record.elements.length + (record.elements_omitted ?? 0);
  const lead = changed > 1 && `${count(changed, "element")}, the most important first.`;
  return changed > 0 && card("What changed", lead, edits(record, action), more);
}

export async function alertView(main) {
  const alert = await get("alert", { id: address.get("id") });
  const { url, rule, team } = alert;
  const [top, feedback, versions] = [
    frame(alert, pageLink(url, bare(url))),
    feedbackOn(url),
    el("p.small"),
  ];
  const caveat = rule && "A rule that always alerts, or has a condition, still will.";
  const [picture, one] = [changePicture(alert), { url, limit: 1 }];
  const page = loader({
    ask: () =>
      Promise.all([getIfAny("page", { url }), getIfAny("versions", one), screenshots(url)]),
    show([profile, kept, pictures]) {
      if (pictures > 1 && alert.elements.length) picture.load();
      feedback.update(profile);
      const to = alert.fetched_at;
      refill(versions, kept?.total > 1 && link("history", { url, to }, "See both versions whole"));
    },
  });
  const howTo =
    server.status.live &&
    !server.may("feedback") &&
    el("p.soft.small", "If it is noise: ", el("code", `pagetide feedback ${alert.id} noise`));
  const acts = (each) => [
    feedback.control(each, "noise", team, caveat),
    each.op === "changed" &&
      each.after?.length < LONGEST_FIGURE &&
      threshold(url, each, each.after),
  ];
  main.classList.add("narrow");
  fill(
    main,
    top.nodes,
    el(
      "p.page-title",
      pageLink(url, alert.name || alert.title || bare(url)),
      " ",
      tagBadges(alert.tags),
    ),
    el("h1.summary", foreign(alert.summary)),
    facts([
      ["Fetched", when(alert.fetched_at)],
      ["Type", alert.label ? `${alert.type}, ${alert.label}` : alert.type],
      rule && ["Rule", rule],
      team && ["Team", team],
      alert.gathered > 1 && ["Gathered from", count(alert.gathered, "fetch")],
    ]),
    card(
      "Why you are told",
      null,
      el("p", alert.reason),
      el(
        "details.inner.small",
        el("summary", "Details"),
        el(
          "p.soft",
          `Score ${alert.score.toFixed(2)}: from 0 to 1, by how large and how rare the change is. A route can ask for a least score.`,
        ),
      ),
    ),
    picture.node,
    page.problem,
    alertItems(alert, feedback),
    whatChanged(alert, acts, versions, howTo),
  );
  const refresh = () => Promise.all([top.load(), page.load()]);
  await refresh();
  return refresh;
}

export async function noticeView(main) {
  const notice = await get("notice", { id: address.get("id") });
  const top = frame(notice, "Notice");
  const more = notice.pages - notice.urls.length;
  const url = notice.type === "element_muted" && notice.urls[0];
  const feedback = url && feedbackOn(url);
  const page = loader({
    ask: async () => url && getIfAny("page", { url }),
    show: (profile) => url && feedback.update(profile),
  });
  /** Where a list or its field is muted, the feedback is for all of that. */
  function unmute(element) {
    const item = notice.items?.find(({ key }) => key === element.item);
    const field = element.op === "changed" ? element.field : null;
    return feedback.control(item ? { list: item.list, field } : element, "matters");
  }
  main.classList.add("narrow");
  fill(
    main,
    top.nodes,
    el("p.page-title", foreign(notice.name || notice.site), " ", tagBadges(notice.tags)),
    el("h1.summary", foreign(notice.summary)),
    facts([
      ["First fetched", when(notice.fetched_at)],
      ["Type", spaced(notice.type)],
      notice.rule && ["Rule", notice.rule],
      notice.team && ["Team", notice.team],
    ]),
    page.problem,
    whatChanged(notice, url ? unmute : undefined),
    card(
      "Seen on",
      null,
      el(
        "ul.urls",
        notice.urls.map((url) => el("li", pageLink(url, bare(url)))),
      ),
      more > 0 && el("p.soft.small", `And ${count(more, "more page")}.`),
    ),
  );
  const refresh = () => Promise.all([top.load(), page.load()]);
  await refresh();
  return refresh;
}
