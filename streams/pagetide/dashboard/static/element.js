// What can be done about one element: copying it, and a rule on its figure.
import { explain, get, post, Refusal, server } from "./api.js";
import { copier } from "./copying.js";
import { action, button, foreign } from "./parts.js";

const { el, fill } = plain;
const CONDITIONS = {
  below: "is below",
  above: "is above",
  drops_by: "drops by",
  rises_by: "rises by",
};

const named = (url, { path, element_id, item, field }) =>
  get("element", { url, path, element_id, item, field });

export function copyButtons(url, element, kinds = ["selector", "rule"]) {
  const { said, text, copy } = copier();
  async function take(kind) {
    try {
      const answer = await named(url, element);
      await copy(answer[kind] ?? answer.text);
    } catch (error) {
      fill(said, el("span.problem", explain(error)));
    }
  }
  return el(
    "div.copying",
    el(
      "div.teach.small",
      kinds.map((kind) => button(`Copy as a ${kind}`, () => take(kind))),
      said,
    ),
    text,
  );
}

/** Null where no rule can be added, or the text has no figure. */
export function threshold(url, element, text, onchange) {
  if (!server.may("pages") || !/\p{Nd}/u.test(text ?? "")) return null;
  const how = el(
    "select",
    { "aria-label": "Condition" },
    Object.entries(CONDITIONS).map(([value, words]) => el("option", { value }, words)),
  );
  const figure = el("input", {
    type: "text",
    inputmode: "decimal",
    size: 7,
    required: true,
    "aria-label": "Figure",
  });
  const said = el("span.small", { role: "status" });

  async function add(event) {
    event.preventDefault();
    try {
      const [found, watch] = await Promise.all([named(url, element), get("watched", { url })]);
      if (!watch.watched) throw new Refusal("this page is not watched here", 400);
      const line = figure.value.trim();
      const name =
        `${found.name} ${CONDITIONS[how.value]} ${line.replace("%", " percent").replace(/[^\p{L}\p{N} ./-]/gu, "")}`.trim();
      const which = found.selector ? { selector: found.selector } : { text: found.text };
      const others = (watch.settings.rule ?? []).filter((each) => each.name !== name);
      await post("watch", { url, rule: [...others, { name, ...which, [how.value]: line }] });
      const now = [
        "You are told when “",
        foreign(found.name),
        `” next ${CONDITIONS[how.value].replace("is", "goes")} ${line}, and not of its other changes.`,
      ];
      fill(said, now);
      onchange?.();
    } catch (error) {
      fill(said, el("span.problem", explain(error)));
    }
  }
  const form = el(
    "form.teach.small",
    { onsubmit: add, hidden: true },
    "Tell me when this",
    how,
    figure,
    el("button", "Set"),
    said,
  );
  function open() {
    [form.hidden, opener.hidden] = [false, true];
    figure.focus();
  }
  const opener = action("Tell me when this is below…", open);
  return el("div.threshold", el("div.teach.small", opener), form);
}

/** For a muted element, where there is no feedback to give. */
export const howToHear = (url, element) =>
  el(
    "div.small",
    el(
      "p.soft",
      "To be told of this next time, put a rule for it into the file of ",
      el("code", "--rules"),
      ".",
    ),
    copyButtons(url, element, ["rule"]),
  );
