// Elements before and after, with the changed words marked.
import { badge, count, foreign } from "./parts.js";

const { el, duration } = plain;
const SHOWN_AT_FIRST = 20;

function side(name, tag, spans, target) {
  const words = spans.map(({ text, changed }) => (changed ? el(tag, text) : text));
  return el(
    "div.side",
    name && el("span.name", name),
    el("p", { dir: "auto" }, words.length ? words : el("span.soft", "no text")),
    // A link's target is shown, and never followed.
    target && el("code.soft", "→ ", foreign(target)),
  );
}

function edit(element, marked) {
  const { op, aspect, noise, resonance, mean_interval_s: interval } = element;
  const notes = [
    interval && `changes every ${duration(interval)}`,
    resonance != null && `resonance ${resonance.toFixed(2)}`,
    element.cut && "cut around the edit",
  ];
  const isPair = op === "changed";
  return el(
    "li.edit",
    el(
      "div.about.small.soft",
      badge(isPair && aspect !== "text" ? `${aspect} changed` : op),
      noise && badge(`noise: ${noise}`, "muted"),
      marked.muted && marked.muted !== noise && badge(`muted now: ${marked.muted}`, "muted"),
      el("span", notes.filter(Boolean).join(" · ")),
      el("code.path", { title: element.path }, el("bdi", { dir: "ltr" }, element.path)),
    ),
    el(
      "div.sides",
      (isPair || op === "removed") &&
        side(isPair && "Before", "del", marked.before, element.target_before),
      op !== "removed" && side(isPair && "After", "ins", marked.after, element.target_after),
    ),
  );
}

/** For an alert or a change record. */
export function edits({ elements, marked, elements_omitted: omitted }) {
  const items = elements.map((element, n) => edit(element, marked[n]));
  const rest = items.splice(SHOWN_AT_FIRST);
  return [
    el("ol.edits", items),
    rest.length > 0 &&
      el("details.more", el("summary", count(rest.length, "more element")), el("ol.edits", rest)),
    omitted > 0 &&
      el("p.soft.small", `The record leaves out ${count(omitted, "further element")}.`),
  ];
}
