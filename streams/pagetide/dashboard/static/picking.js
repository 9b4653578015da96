// Choosing one block of a page's content, by pointer or by keys, and what can be done about it.
import { copyButtons, threshold } from "./element.js";
import { pace } from "./outline.js";
import { badge } from "./parts.js";

const { el, fill } = plain;
const STEPS = { ArrowDown: 1, ArrowUp: -1 };

/** The blocks in `sheet` have their index in `data-block`, and `blocks` gives the outline's. */
export function picker(url, sheet, blocks, feedback, onchange) {
  const hint = el(
    "p.soft.small",
    "Choose a part of the page, with the arrow keys and Enter too, to act on it.",
  );
  const node = el(
    "div.picked",
    { tabindex: -1, role: "group", "aria-label": "The chosen element" },
    hint,
  );

  function pick(target) {
    const block = blocks()[target.closest("[data-block]")?.dataset.block];
    if (!block) return;
    const { path, element_id: id, text, item, field, muted } = block;
    const element = { path, element_id: id, item, field, op: "changed", after: text };
    fill(
      node,
      el("p.clamped", { dir: "auto" }, el("strong", text || "An image")),
      el("p.soft.small", muted && badge(`muted: ${muted}`, "muted"), pace(block)[1]),
      feedback.control(element, null),
      threshold(url, element, text, onchange),
      copyButtons(url, element),
    );
    node.focus({ preventScroll: true });
    node.scrollIntoView({ block: "nearest" });
  }
  sheet.addEventListener("click", ({ target }) => getSelection().isCollapsed && pick(target));
  sheet.addEventListener("keydown", (event) => {
    if (event.key === "Enter") return pick(event.target);
    if (!STEPS[event.key]) return;
    const all = [...sheet.querySelectorAll("[data-block]")].sort(
      (a, b) => a.dataset.block - b.dataset.block,
    );
    all[all.indexOf(event.target) + STEPS[event.key]]?.focus();
    event.preventDefault();
  });
  return node;
}
