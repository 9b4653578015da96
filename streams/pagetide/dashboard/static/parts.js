// Pieces that several views use.
import { withQuery } from "./api.js";

const { el, fill, number, duration, time } = plain;

export const UNKNOWN = "–";
export const maybe = (value, spell = String) => (value == null ? UNKNOWN : spell(value));
export const count = (n, noun) =>
  `${number(n)} ${noun}${n === 1 ? "" : /(ch|s)$/.test(noun) ? "es" : "s"}`;
export const bare = (url) => url.replace(/^https?:\/\//, "");
export const spaced = (word) => word.replaceAll("_", " ");

/** Someone else's text, which must not reorder ours if it runs from right to left. */
export const foreign = (text) => el("bdi", text);
export const link = (view, parameters, text) =>
  el("a", { href: withQuery(view, parameters) }, text);
export const pageLink = (url, text) => link("page", { url }, foreign(text));
export const button = (text, onclick, more = {}) =>
  el("button", { type: "button", onclick, ...more }, text);
/** A button that may become its own undoing, so the second half of a double click is passed over. */
export const action = (text, act, look = null, key = text) =>
  button(text, ({ detail }) => detail > 1 || act(), { class: look, "data-key": key });
export const when = (moment) => el("time", { datetime: moment }, time(moment));
export const badge = (text, tone = "plain") => el(`span.badge.${tone}`, text);
export const healthBadge = ({ health }) => health && health !== "ok" && badge(health, "warn");
export const tagBadges = (tags = []) => tags.map((tag) => badge(foreign(tag), "tag"));
export const empty = (text) => el("p.empty", text);
export const trail = (...steps) =>
  el(
    "p.small.soft.trail",
    steps.filter(Boolean).map((step, n) => [n > 0 && " / ", step]),
  );
export const facts = (pairs) =>
  el(
    "dl.facts",
    pairs.filter(Boolean).map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );

export function svg(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

export function card(title, lead, ...children) {
  return el(
    "section.card",
    { "aria-label": title },
    el("h2", title),
    lead && el("p.soft.small", lead),
    children,
  );
}

/** Why a page's changes can't be seen, if they can't. */
export function trouble({ health, cause, verdicts }) {
  if (!health || health === "ok") return null;
  const what =
    health === "gone"
      ? "The server has no such page."
      : ["Failing: ", foreign(cause ?? "its fetches fail"), "."];
  return [what, !verdicts.new && " It has never answered with a page, so check its address."];
}

/** How often a page has been seen to change. `interval` is the time watched over `changes`. */
export function pace(changes, interval, { fetches, health }) {
  if (interval == null) return fetches > 1 && !changes && health === "ok" ? "never" : UNKNOWN;
  return `${changes === 1 ? "once in" : "every"} ${duration(interval)}`;
}

/** Text in spans, with those that the other version lacks inside `tag`. */
export const marked = (spans, tag) =>
  spans.map(({ text, changed }) => (changed ? el(tag, text) : text));

/** Fills a node anew, and gives the keyboard's focus back to the same link or button. */
export function refill(node, ...children) {
  const identity = (target) => target.dataset.key ?? target.getAttribute("href");
  const held = node.contains(document.activeElement) && identity(document.activeElement);
  fill(node, ...children);
  if (held)
    [...node.querySelectorAll("a, button, summary")]
      .find((target) => identity(target) === held)
      ?.focus({ preventScroll: true });
}
