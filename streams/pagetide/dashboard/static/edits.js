// Elements before and after, with what differs marked.
import { copyButtons } from "./element.js";
import { badge, count, foreign, marked } from "./parts.js";

const { el, duration } = plain;
const SHOWN_AT_FIRST = 20;

const side = (name, ...content) => el("div.side", name && el("span.name", name), content);
const words = (content) => el("p", { dir: "auto" }, content.length ? content : noText());
const noText = () => el("span.soft", "no text");
// A link's target is shown, and never followed.
const target = (text, tone = "") =>
  text?.length > 0 && el(`code${tone}`, "→ ", el("bdi", { dir: "ltr" }, text));

/** A text that is the same in both versions, with the words whose link or format differs. */
function sameText({ after, part }) {
  const needle = part?.replace(/…$/, "");
  const at = needle ? after.indexOf(needle) : -1;
  if (at < 0) return after && words([after]);
  return words([after.slice(0, at), el("mark", needle), after.slice(at + needle.length)]);
}

function formatted(text, format) {
  const looks = ["struck out", "bold", "italic", "underlined"].filter((it) => format?.includes(it));
  const classes = looks.map((look) => `.${look.split(" ")[0]}`).join("");
  return [el("strong", format ?? "another format"), el(`p${classes}`, { dir: "auto" }, text)];
}

function sides(element, spans) {
  const { op, aspect, before, after, part } = element;
  const pair = (was, is, names = ["Before", "After"]) =>
    el("div.sides", side(names[0], was), side(names[1], is));
  // Beside other words, another link goes without saying.
  const [from, to] =
    before === after
      ? [target(marked(spans.target_before, "del")), target(marked(spans.target_after, "ins"))]
      : [target(element.target_before, ".soft"), target(element.target_after, ".soft")];
  const [old, now] = [words(marked(spans.before, "del")), words(marked(spans.after, "ins"))];
  if (op === "added" || op === "removed")
    return el("div.sides", op === "added" ? side(null, now, to) : side(null, old, from));
  if (op === "moved") {
    const [was, is] = [element.context_before, element.context];
    if (!was || was === is)
      return [now, el("p.soft.small", "The same words, at another place in the page’s order.")];
    const places = [el("del", foreign(was)), el("ins", foreign(is ?? "no heading"))];
    return [now, pair(...places, ["Moved from", "To"])];
  }
  if (before !== after) return pair([old, from], [now, to]);
  if (aspect === "format") {
    const [was, is] = [element.format_before, element.format_after];
    return [sameText(element), pair(formatted(part ?? before, was), formatted(part ?? after, is))];
  }
  const none = () => el("span.soft", aspect === "image" ? "the same source" : "no such link");
  return [sameText(element), pair(from || none(), to || none())];
}

/** How it was judged, and where it is, for those who ask. */
function details(element, url) {
  const { matters, evidence: facts, resonance, path, op } = element;
  const verdict = matters != null && matters < 0.5 ? "Taken for noise" : "Taken to matter";
  const weight = matters == null ? "" : ` (${matters.toFixed(2)}, where 0 is noise and 1 is news)`;
  return el(
    "details.inner.small",
    el("summary", "Details"),
    (matters != null || facts.length > 0) &&
      el("p.evidence.soft", `${verdict}${weight}${facts.length ? ": " : ""}${facts.join("; ")}.`),
    resonance != null &&
      el(
        "p.soft",
        `Resonance ${resonance.toFixed(2)}: from 0 to 1, how well its rate of change fits the rate at which visitors come back.`,
      ),
    el("p.soft", "Its place in the page: ", el("code.path", el("bdi", { dir: "ltr" }, path))),
    url && op !== "removed" && copyButtons(url, element),
  );
}

function edit(element, spans, action, url) {
  const { op, aspect, noise, context, mean_interval_s: interval } = element;
  const whose = op === "changed" ? "this element" : "its list";
  const notes = [
    interval && `${whose} changes every ${duration(interval)}`,
    element.cut && "cut around the edit",
  ];
  return el(
    "li.edit",
    el(
      "div.about.small.soft",
      badge(op === "changed" && aspect !== "text" ? `${aspect} changed` : op),
      element.declared && badge("declared, not shown"),
      noise && badge(`noise: ${noise}`, "muted"),
      spans.muted && spans.muted !== noise && badge(`muted now: ${spans.muted}`, "muted"),
      el("span", notes.filter(Boolean).join(" · ")),
    ),
    context && el("p.context.small", el("span.soft", "Under "), foreign(context)),
    sides(element, spans),
    el("div.acts", action?.(element, spans), details(element, url)),
  );
}

/** For any record with elements. `action` gives what can be done about one. */
export function edits({ url, elements, marked: spans, elements_omitted: omitted }, action) {
  const items = elements.map((element, n) => edit(element, spans[n], action, url));
  const rest = items.splice(SHOWN_AT_FIRST);
  return [
    el("ol.edits", items),
    rest.length > 0 &&
      el("details.more", el("summary", count(rest.length, "more element")), el("ol.edits", rest)),
    omitted > 0 &&
      el("p.soft.small", `The record leaves out ${count(omitted, "further element")}.`),
  ];
}
