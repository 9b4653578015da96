// What people click on a page, beside what resonates there.
import { badge, card, count, foreign, maybe, refill } from "./parts.js";

const { el } = plain;
const RESONANT = 0.5;
// Shares of the page's clicks.
const [MANY, FEW] = [0.25, 0.05];
const MOST_SHOWN = 8;

export const percent = (share) => `${Math.round(share * 100)}%`;

function disagreement({ click_share: share, resonance }) {
  if (resonance === null) return null;
  if (share >= MANY && resonance < RESONANT) return "clicked, but does not resonate";
  return share < FEW && resonance >= RESONANT ? "resonates, but is hardly clicked" : null;
}

/** A sentence for the top of the page's view, where its clicks go against its resonance. */
export function objection({ clicks }) {
  const [first] = clicks?.parts ?? [];
  return (
    first &&
    disagreement(first) &&
    first.click_share >= MANY &&
    ` That goes by rates alone: ${percent(first.click_share)} of their clicks go to a part that does not resonate.`
  );
}

function row(part) {
  const verdict = disagreement(part);
  return el(
    "tr",
    el(
      "td",
      { title: part.path },
      el("div.clamped", foreign(part.text || "(no text)")),
      verdict && badge(verdict, "warn"),
    ),
    el("td", percent(part.click_share)),
    el(
      "td",
      maybe(part.resonance, (value) => value.toFixed(2)),
    ),
  );
}

export function clickCard() {
  const content = el("div");
  const lead =
    "Where visitors go from here, by their referrers. Resonance only compares two rates, and is no proof of interest. Clicks show interest, but only in what has a link.";
  const node = card("Clicks", lead, content);
  function show({ clicks }) {
    const { count: total = 0, parts = [] } = clicks ?? {};
    node.hidden = !total;
    const shown = parts.filter((part, n) => n < MOST_SHOWN || disagreement(part));
    const heads = ["Part with links", "Clicks", "Resonance"];
    const head = el(
      "tr",
      heads.map((name) => el("th", { scope: "col" }, name)),
    );
    refill(
      content,
      shown.length > 0 && el("table", el("thead", head), el("tbody", shown.map(row))),
      el("p.soft.small", `${count(total, "click")}${parts.length ? "" : ": too few to compare"}.`),
    );
  }
  node.hidden = true;
  return { node, show };
}
