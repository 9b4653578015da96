// Elements before and after, with the changed words marked.
import { badge, count, foreign } from "./parts.js";

const { el, duration } = plain;
const NOTHING = { added: "not there yet", removed: "no longer there" };

function side(name, tag, spans, target, element) {
  const words = spans.map(({ text, changed }) => (changed ? el(tag, text) : text));
  const isThere = element[name.toLowerCase()] !== null;
  return el("div.side",
    el("span.name", name),
    el("p", { dir: "auto" }, words.length ? words : el("span.soft", isThere ? "no text" : NOTHING[element.op])),
    // A link's target is shown, and never followed.
    target && el("code.soft", "→ ", foreign(target)));
}

function edit(element, marked) {
  const { op, aspect, noise, resonance, mean_interval_s: interval } = element;
  const notes = [
    interval && `changes every ${duration(interval)}`,
    resonance != null && `resonance ${resonance.toFixed(2)}`,
    element.cut && "cut around the edit",
  ];
  return el("li.edit",
    el("div.small.soft", badge(aspect === "text" || op !== "changed" ? op : `${aspect} changed`),
      noise && badge(`noise: ${noise}`, "muted"),
      marked.muted && marked.muted !== noise && badge(`muted now: ${marked.muted}`, "muted"),
      el("code", element.path), notes.filter(Boolean).map((note) => ` · ${note}`)),
    el("div.sides", side("Before", "del", marked.before, element.target_before, element), side("After", "ins", marked.after, element.target_after, element)));
}

/** For an alert or a change record. */
export function edits({ elements, marked, elements_omitted: omitted }) {
  return [
    el("ol.edits", elements.map((element, n) => edit(element, marked[n]))),
    omitted > 0 && el("p.soft.small", `The record leaves out ${count(omitted, "more element")}.`),
  ];
}
