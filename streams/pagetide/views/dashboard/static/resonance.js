// The resonance view: a control that keeps only what changes near one interval.
import { get, getIfAny } from "./api.js";
import { legend, outlineOf } from "./outline.js";
import { card, count, empty } from "./parts.js";

const { MINUTE, DAY, el, fill, number, duration } = plain;
// The slider counts doublings from one day, so that its steps land on 6 h, 12 h, 24 h and 2 days.
const STEP = 0.25;
const toSlider = (seconds) => Math.round(Math.log2(seconds / DAY) / STEP) * STEP;
const fromSlider = (position) => DAY * 2 ** position;
// On a page with more blocks than this, those kept would be lost among the rest.
const MOST_DIMMED = 80;
const BASES = {
  audience: "the audience’s peak",
  elements: "typical here; no audience yet",
  chosen: "your choice",
};

function toggle(label, onchange) {
  const box = el("input", { type: "checkbox", onchange: () => onchange(box.checked) });
  return [box, el("label.toggle", box, label)];
}

function copying() {
  const [text, said] = [
    el("textarea", {
      readonly: true,
      hidden: true,
      rows: 7,
      wrap: "off",
      "aria-label": "What was copied",
    }),
    el("span.soft.small", { role: "status" }),
  ];
  let copies = {};
  const button = (label, key) =>
    el("button", { type: "button", onclick: () => copy(copies[key]) }, label);
  const [selectors, rule] = [
    button("Copy as selectors", "selectors"),
    button("Copy as a rule", "rule"),
  ];
  async function copy(value) {
    [text.value, text.hidden] = [value, false];
    try {
      await navigator.clipboard.writeText(value);
      said.textContent = "Copied.";
    } catch {
      // Browsers give the clipboard only to localhost and HTTPS.
      text.select();
      said.textContent = "Selected below: copy it with the keyboard.";
    }
  }
  function offer(selection) {
    const next = {
      selectors: selection.selectors.join(selection.rule ? ",\n" : "\n"),
      rule: selection.rule,
    };
    if (next.selectors === copies.selectors) return;
    copies = next;
    [selectors.disabled, rule.disabled, text.hidden] = [!copies.selectors, !copies.rule, true];
    said.textContent =
      copies.selectors && !copies.rule ? "A rule’s selectors work on HTML only." : "";
  }
  return { node: el("div.copying", el("div.controls", selectors, rule, said), text), offer };
}

export function resonance(url) {
  const query = { url };
  let [outline, selection] = [null, null];
  const slider = el("input", {
    id: "interval",
    type: "range",
    step: STEP,
    oninput: () => choose({ interval_s: fromSlider(slider.value) }),
  });
  const [reading, basis, tally] = [
    el("strong"),
    el("span.soft"),
    el("span.soft.small.total", { role: "status" }),
  ];
  const reset = el(
    "button.quiet",
    {
      type: "button",
      onclick: () => choose({ interval_s: null, fixed: null }).then(() => slider.focus()),
    },
    "Reset",
  );
  const [fixed, fixedLabel] = toggle("Keep what is slower or fixed", (checked) =>
    choose({ fixed: checked }),
  );
  const [, mutedLabel] = toggle("Keep muted", (checked) => choose({ muted: checked }));
  const [hide, hideLabel] = toggle("Hide the rest", paint);
  const [sheet, copies] = [
    el("div.sheet", { tabindex: 0, role: "group", "aria-label": "The page’s content" }),
    copying(),
  ];
  const none = empty("No content yet: the page has had no good fetch with text in it.");
  none.hidden = true;
  const body = el(
    "div",
    { hidden: true },
    el(
      "div.dial",
      el("label", { for: "interval" }, "Keep what changes about every "),
      reading,
      " ",
      basis,
      " ",
      reset,
    ),
    slider,
    el("div.controls", fixedLabel, mutedLabel, hideLabel),
    el("div.controls", legend(), tally),
    sheet,
    copies.node,
  );

  function paint() {
    const [{ blocks, blocks_omitted: omitted }, { kept, near }] = [outline, selection];
    fill(
      sheet,
      outlineOf(blocks, new Set(kept), hide.checked),
      omitted > 0 && el("p.fold", `The outline leaves out the last ${count(omitted, "element")}`),
    );
    const muted = near.length > kept.length ? `, ${number(near.length - kept.length)} muted` : "";
    tally.textContent = `${number(kept.length)} of ${number(blocks.length)} kept${muted}`;
  }

  async function show(answer) {
    // The indexes are those of one outline, and the page may have changed since ours.
    if (answer.as_of !== outline?.as_of) {
      const newest = await get("outline", { url });
      if (!outline) hide.checked = newest.blocks.length > MOST_DIMMED;
      outline = newest;
    }
    const isSame =
      selection &&
      ["as_of", "near", "kept"].every((key) => String(selection[key]) === String(answer[key]));
    selection = answer;
    if (query.interval_s == null) {
      const position = toSlider(answer.interval_s);
      [slider.min, slider.max] = [
        Math.min(position, toSlider(5 * MINUTE)),
        Math.max(position, toSlider(365 * DAY)),
      ];
      slider.value = position;
    }
    reading.textContent = slider.ariaValueText = duration(answer.interval_s);
    basis.textContent = `(${BASES[answer.basis]})`;
    reset.hidden = query.interval_s == null && query.fixed == null;
    fixed.checked = query.fixed ?? answer.fixed;
    copies.offer(answer);
    if (!isSame) paint();
  }

  // One question at a time, always the newest: a dragged slider asks faster than a large page answers.
  let [asking, isStale] = [null, false];
  async function ask() {
    while (isStale) {
      isStale = false;
      const answer = await getIfAny("selection", query);
      if (answer) await show(answer);
      body.hidden = !answer || !outline.blocks.length;
      none.hidden = !body.hidden;
    }
  }
  function choose(changes = {}) {
    Object.assign(query, changes);
    isStale = true;
    return (asking ??= ask().finally(() => (asking = null)));
  }

  return {
    node: card(
      "Resonance",
      "The page in reading order, tinted by how often each part changes.",
      none,
      body,
    ),
    load: choose,
  };
}
