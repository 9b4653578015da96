// Pieces that several views use.
import { get, latest, withQuery } from "./api.js";

const { DAY, el, fill, number, duration, time } = plain;

export const UNKNOWN = "–";
export const maybe = (value, spell = String) => (value == null ? UNKNOWN : spell(value));
export const count = (n, noun) =>
  `${number(n)} ${noun}${n === 1 ? "" : /(ch|s)$/.test(noun) ? "es" : "s"}`;
export const bare = (url) => url.replace(/^https?:\/\//, "");
export const spaced = (word) => word.replaceAll("_", " ");

/** Someone else's text, which must not reorder ours if it runs from right to left. */
export const foreign = (text) => el("bdi", text);
export const pageLink = (url, text) => el("a", { href: withQuery("page", { url }) }, foreign(text));
export const alertLink = (id, text) => el("a", { href: withQuery("alert", { id }) }, foreign(text));
export const when = (moment) => el("time", { datetime: moment }, time(moment));
export const badge = (text, tone = "plain") => el(`span.badge.${tone}`, text);
export const healthBadge = ({ health }) => health && health !== "ok" && badge(health, "warn");
export const empty = (text) => el("p.empty", text);
export const facts = (pairs) =>
  el(
    "dl.facts",
    pairs.filter(Boolean).map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );

export function card(title, lead, ...children) {
  return el(
    "section.card",
    { "aria-label": title },
    el("h2", title),
    lead && el("p.soft.small", lead),
    children,
  );
}

export function rate(perDay, isLowerBound) {
  if (perDay == null) return UNKNOWN;
  if (isLowerBound) return "every fetch";
  return perDay ? `every ${duration(DAY / perDay)}` : "never";
}

/** A labelled <select>. `choices` maps values to what they read as. */
export function choice(label, choices, value, onchange) {
  const options = Object.entries(choices).map(([key, text]) =>
    el("option", { value: key, selected: key === value }, text),
  );
  return el(
    "label.field",
    label,
    el("select", { onchange: (event) => onchange(event.target.value) }, options),
  );
}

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

/** A paged list of a route's items. `query` is read at each load, and holds the offset. */
export function pagedList(route, query, render, onload = () => {}) {
  const [body, place] = [el("div"), el("span.soft.small")];
  const step = (text, direction) => {
    const turn = () =>
      button.ariaDisabled !== "true" &&
      load({ offset: Math.max((query.offset ?? 0) + direction * query.limit, 0) });
    const button = el("button", { type: "button", onclick: turn }, text);
    return button;
  };
  const [back, on] = [step("Previous", -1), step("Next", 1)];
  const pager = el("nav.pager", { "aria-label": `More ${route}`, hidden: true }, place, back, on);
  const show = latest(({ items, total, next_offset, offset }) => {
    refill(body, render(items));
    pager.hidden = !offset && next_offset === null;
    place.textContent = items.length
      ? `${number(offset + 1)} to ${number(offset + items.length)} of ${number(total)}`
      : "";
    // Not `disabled`, which would drop the keyboard's focus.
    [back.ariaDisabled, on.ariaDisabled] = [!offset, next_offset === null];
    onload(total);
  });
  function load(changes = {}) {
    const asked = { ...Object.assign(query, changes) };
    return show(
      get(route, asked).then((listing) => ({ ...listing, offset: asked.offset ?? 0, asked })),
    );
  }
  return {
    node: el("div", body, pager),
    load,
    filter: (changes) => load({ ...changes, offset: 0 }),
  };
}

export function alertList(alerts, withPage) {
  const item = (alert) =>
    el(
      "li",
      el(
        "div.small.soft",
        when(alert.fetched_at),
        " ",
        alert.type !== "content" &&
          badge(alert.type, alert.type === "recovered" ? "plain" : "warn"),
        alert.rule && badge(`rule ${alert.rule}`),
        withPage && el("span.where", foreign(bare(alert.url))),
      ),
      alertLink(alert.id, alert.summary),
    );
  return alerts.length ? el("ol.alerts", alerts.map(item)) : empty("No alerts.");
}
