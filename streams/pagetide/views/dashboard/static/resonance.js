// The resonance view: a control that keeps only what changes near one interval.
import { get, latest } from "./api.js";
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
  elements: "no audience yet, so its elements’ usual rate",
  chosen: "your choice",
};

function toggle(label, onchange) {
  const box = el("input", { type: "checkbox", onchange: () => onchange(box.checked) });
  return [box, el("label.toggle", box, label)];
}

function copying() {
  const [text, said] = [el("textarea", { readonly: true, hidden: true, rows: 7, wrap: "off", "aria-label": "What was copied" }), el("span.soft.small", { role: "status" })];
  let copies = {};
  const button = (label, key) => el("button", { type: "button", onclick: () => copy(copies[key]) }, label);
  const [selectors, rule] = [button("Copy as selectors", "selectors"), button("Copy as a rule", "rule")];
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
    const next = { selectors: selection.selectors.join(selection.rule ? ",\n" : "\n"), rule: selection.rule };
    if (next.selectors === copies.selectors) return;
    copies = next;
    [selectors.disabled, rule.disabled, text.hidden] = [!copies.selectors, !copies.rule, true];
    said.textContent = copies.selectors && !copies.rule ? "A rule’s selectors work on HTML only." : "";
  }
  return { node: el("div.copying", el("div.controls", selectors, rule, said), text), offer };
}

export function resonance(url) {
  const query = { url };
  let [outline, selection] = [null, null];
  const slider = el("input", { id: "interval", type: "range", step: STEP, oninput: () => choose({ interval_s: fromSlider(slider.value) }) });
  const [reading, basis, tally] = [el("strong"), el("span.soft"), el("span.soft.small.total", { role: "status" })];
  const reset = el("button.quiet", { type: "button", onclick: () => choose({ interval_s: null, fixed: null }).then(() => slider.focus()) }, "Reset");
  const [fixed, fixedLabel] = toggle("Keep what is slower or fixed", (checked) => choose({ fixed: checked }));
  const [, mutedLabel] = toggle("Keep muted", (checked) => choose({ muted: checked }));
  const [hide, hideLabel] = toggle("Hide the rest", paint);
  const [sheet, copies] = [el("div.sheet", { tabindex: 0, role: "group", "aria-label": "The page’s content" }), copying()];
  const none = empty("No content yet: the page has had no good fetch with text in it.");
  const body = el("div", { hidden: true },
    el("div.dial", el("label", { for: "interval" }, "Keep what changes about every "), reading, " ", basis, " ", reset),
    slider, el("div.controls", fixedLabel, mutedLabel, hideLabel),
    el("div.controls", legend(), tally), sheet, copies.node);

  function paint() {
    const [kept, near] = [new Set(selection.kept), new Set(selection.near)];
    fill(sheet, outlineOf(outline.blocks, (n) => (kept.has(n) ? "kept" : near.has(n) ? "muted" : "dropped"), hide.checked),
      outline.blocks_omitted > 0 && el("p.fold", `The outline leaves out the last ${count(outline.blocks_omitted, "element")}`));
    tally.textContent = `${number(kept.size)} of ${count(outline.blocks.length, "element")} kept`;
  }

  const show = latest(async (answer) => {
    // The indexes are those of one outline, and the page may have changed since ours.
    if (answer.as_of !== outline.as_of) outline = await get("outline", { url });
    const isSame = selection && ["as_of", "near", "kept"].every((key) => String(selection[key]) === String(answer[key]));
    selection = answer;
    if (answer.basis !== "chosen") {
      const position = toSlider(answer.interval_s);
      [slider.min, slider.max] = [Math.min(position, toSlider(5 * MINUTE)), Math.max(position, toSlider(180 * DAY))];
      slider.value = position;
    }
    reading.textContent = slider.ariaValueText = duration(answer.interval_s);
    basis.textContent = `(${BASES[answer.basis]})`;
    reset.hidden = query.interval_s == null && query.fixed == null;
    fixed.checked = answer.fixed;
    copies.offer(answer);
    if (!isSame) paint();
  });
  const choose = (changes) => show(get("selection", Object.assign(query, changes)));

  return {
    node: card("Resonance", "The page in reading order, tinted by how often each part changes.", none, body),
    async show(newest) {
      const isEmpty = !newest?.blocks.length;
      if (!isEmpty) {
        if (!outline) hide.checked = newest.blocks.length > MOST_DIMMED;
        outline = newest;
        await choose({});
      }
      [none.hidden, body.hidden] = [!isEmpty, isEmpty];
    },
  };
}
