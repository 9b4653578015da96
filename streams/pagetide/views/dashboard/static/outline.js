// A page's own content in reading order, each block tinted by how fast it changes.
import { badge, count } from "./parts.js";

const { HOUR, DAY, el, duration } = plain;
// Up to which interval each tint goes.
const TINTS = [["hourly", 3 * HOUR], ["daily", 2 * DAY], ["weekly", 14 * DAY], ["rarely", Infinity]];
// A page's tag picks one of our looks. It never becomes an element or a class itself.
const LOOKS = new Map([["title", "title"], ["h1", "major"], ["h2", "minor"], ["h3", "minor"], ["h4", "minor"], ["li", "item"], ["img", "image"]]);

export const legend = () =>
  el("ul.legend.small", { "aria-label": "Tints" }, [...TINTS.map(([name]) => name), "never"].map((name) => el(`li.${name}`, name)));

function pace(block) {
  const interval = block.mean_interval_s;
  if (interval !== null) return [TINTS.find(([, upTo]) => interval <= upTo)[0], `every ${duration(interval)}`];
  return block.changes ? ["rarely", "changed once"] : ["never", "never changed"];
}

/** Neighbours with the same key stand on one line: the links of a menu, the cells of a row. */
function lineOf(block) {
  const row = block.path.match(/^(.* > tr\b[^ ]*) > /);
  return row ? row[1] : block.role === "navigation" && block.text.length <= 40 && "menu";
}

/** `state(n)` is "kept", "muted" (near the interval, but muted) or "dropped". */
export function outlineOf(blocks, state, hideDropped) {
  const nodes = [];
  let [line, key, hidden] = [null, null, 0];
  const fold = () => hidden && nodes.push(el("p.fold", `${count(hidden, "element")} hidden`));
  blocks.forEach((block, n) => {
    const shown = state(n);
    if (hideDropped && shown === "dropped") {
      hidden += 1;
      return;
    }
    const next = lineOf(block);
    if (!next || next !== key) {
      fold();
      hidden = 0;
      nodes.push((line = el(next ? "div.line.flow" : "div.line")));
    }
    key = next;
    const [tint, words] = pace(block);
    const look = LOOKS.get(block.tag) ?? "text";
    line.append(el(`div.block.${tint}.${shown}.${look}`, { title: block.path },
      el("span.unseen", shown === "kept" ? "Kept: " : "Dropped: "),
      el("span.words", { dir: "auto" }, block.text || (look !== "image" && "(no text)")),
      block.muted && badge(`muted: ${block.muted}`, "muted"),
      el(tint === "never" && next ? "span.unseen" : "span.pace", words)));
  });
  fold();
  return nodes;
}
