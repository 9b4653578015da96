// The resonance view: a control that keeps only what changes near one interval.
import { address } from "./address.js";
import { get, getIfAny, server } from "./api.js";
import { choice, toggle } from "./controls.js";
import { copying } from "./copying.js";
import { loader } from "./loading.js";
import { legend, outlineOf } from "./outline.js";
import { button, card, count, empty } from "./parts.js";
import { picker } from "./picking.js";
import { screenshots, shadedPicture } from "./pictures.js";

const { MINUTE, DAY, el, fill, number, duration, time } = plain;
// The slider counts doublings from one day, so that its steps land on 6 h, 12 h, 24 h and 2 days.
const STEP = 0.25;
const toSlider = (seconds) => Math.round(Math.log2(seconds / DAY) / STEP) * STEP;
const fromSlider = (position) => Math.round(DAY * 2 ** position);
// On a page with more blocks than this, those kept would be lost among the rest.
const MOST_DIMMED = 80;
const BASES = {
  audience: "the audience’s peak",
  elements: "typical here; no audience yet",
  chosen: "your choice",
};
const LOOKS = [
  ["", "Picture, by resonance"],
  ["rate", "Picture, by change rate"],
  ["text", "Text"],
];

export function resonance(url, feedback, onchange) {
  const chosen = () => {
    const seconds = Number(address.get("interval"));
    return seconds >= 1 && seconds <= 1e9 ? seconds : null;
  };
  let [outline, selection, painted] = [null, null, null];
  let [figures, figuresOf, placed] = [[], null, null];
  const slider = el("input", {
    id: "interval",
    type: "range",
    step: STEP,
    oninput() {
      say(fromSlider(slider.value), "chosen");
      change({ interval: fromSlider(slider.value) });
    },
  });
  const [reading, basis] = [el("strong"), el("span.soft")];
  const tally = el("span.soft.small.total", { role: "status" });
  const start = () => change({ interval: null, fixed: null }).then(() => slider.focus());
  const reset = button("Reset", start, { class: "quiet" });
  const fixed = toggle("Keep what is slower or fixed", "fixed", change);
  const muted = toggle("Keep muted", "muted", change);
  const repaint = (changes) => (address.set(changes), paint());
  const hide = toggle("Hide the rest", "hide", repaint);
  const looks = choice("View", "look", repaint, LOOKS);
  const taken = el("span.soft.small.total");
  const lookRow = el("div.controls", looks, taken);
  const sheet = el("div.sheet", { tabindex: 0, role: "group", "aria-label": "The page’s content" });
  const copies = copying();
  const copyRow = el("div", copies.node);
  const none = empty("No content yet: the page has had no good fetch with text in it.");
  none.hidden = true;

  function say(seconds, source) {
    reading.textContent = slider.ariaValueText = duration(seconds);
    basis.textContent = `(${BASES[source]})`;
  }

  function paint() {
    const [{ blocks, blocks_omitted: omitted }, { kept, near }] = [outline, selection];
    hide.box.checked = address.flag("hide") ?? blocks.length > MOST_DIMMED;
    const keeps = new Set(kept);
    const left = near.filter((n) => !keeps.has(n)).length;
    tally.textContent = `${number(kept.length)} of ${number(blocks.length)} kept${left ? `, ${number(left)} muted` : ""}`;
    const look = placed ? address.get("look") : "text";
    const isPicture = look !== "text";
    [lookRow.hidden, hide.hidden] = [!placed, isPicture];
    // By rate, each block has its tint, whatever the slider says.
    filter.hidden = tally.hidden = copyRow.hidden = look === "rate";
    taken.textContent = isPicture ? `As of ${time(placed.at)}` : "";
    sheet.classList.toggle("pictured", isPicture);
    const drawn = `${outline.as_of} ${look} ${hide.box.checked} ${kept} ${selection.values}`;
    if (painted === (painted = drawn)) return;
    if (isPicture) {
      fill(sheet, shadedPicture(outline, placed, look === "rate" ? null : keeps));
      return;
    }
    fill(
      sheet,
      outlineOf(outline, keeps, hide.box.checked, figures),
      omitted > 0 && el("p.fold", `The outline leaves out the last ${count(omitted, "element")}`),
    );
  }

  const boxesOf = async () =>
    (await screenshots(url)) > 0 ? get("boxes", { url }).catch(() => null) : null;

  async function ask(query) {
    const answer = await getIfAny("selection", query);
    if (!answer) return null;
    // The indexes are those of one outline, and the page may have changed since ours.
    const newest = answer.as_of === outline?.as_of ? outline : await get("outline", { url });
    if (newest.as_of !== answer.as_of) return ask(query);
    const { revision } = server.status;
    const values = revision === figuresOf ? figures : await get("figures", { url });
    const boxes = newest === outline ? placed : await boxesOf();
    if (boxes && boxes.as_of !== newest.as_of) return ask(query);
    [outline, figures, figuresOf, placed] = [newest, values, revision, boxes];
    return { ...answer, values: figures.map((figure) => figure.values.at(-1)) };
  }

  function show(answer, { interval_s: interval }) {
    body.hidden = !answer || !outline.blocks.length;
    none.hidden = !body.hidden;
    if (!answer) return;
    if (interval === null || !selection) {
      const position = toSlider(answer.interval_s);
      slider.min = Math.min(position, toSlider(5 * MINUTE));
      slider.max = Math.max(position, toSlider(365 * DAY));
      slider.value = position;
    }
    selection = answer;
    // The slider may have moved on since this was asked.
    if (interval === chosen()) say(answer.interval_s, answer.basis);
    reset.hidden = chosen() === null && address.flag("fixed") === null;
    fixed.box.checked = address.flag("fixed") ?? answer.fixed;
    copies.offer(answer);
    paint();
  }

  const { problem, load } = loader({
    question: () => ({
      url,
      interval_s: chosen(),
      fixed: address.flag("fixed"),
      muted: address.flag("muted"),
    }),
    ask,
    show,
    results: [sheet, tally, copies.node],
  });
  function change(changes) {
    address.set(changes);
    return load();
  }

  const filter = el(
    "div",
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
    el("div.controls", fixed, muted, hide),
  );
  const body = el(
    "div",
    { hidden: true },
    lookRow,
    filter,
    el("div.controls", legend(), tally),
    sheet,
    picker(url, sheet, () => outline.blocks, feedback, onchange),
    copyRow,
  );
  const lead =
    "The page, tinted by how often each part changes. A part resonates if it changes about as often as visitors come back. That compares rates, and is no proof of interest.";
  return { node: card("Resonance", lead, none, body, problem), load };
}
