// A page's own content in reading order, each block tinted by how fast it changes.
import { badge, count } from "./parts.js";

const { HOUR, DAY, el, duration } = plain;
// Up to which interval each tint goes.
const TINTS = [
  ["hourly", 5 * HOUR],
  ["daily", 2.6 * DAY],
  ["weekly", 21 * DAY],
  ["rarely", Infinity],
];
// A page's tag picks one of our looks. It never becomes an element or a class itself.
const LOOKS = new Map([
  ["title", "title"],
  ["h1", "major"],
  ["h2", "minor"],
  ["h3", "minor"],
  ["h4", "minor"],
  ["li", "item"],
  ["img", "image"],
]);
const SHORT = 40;

export const legend = () =>
  el(
    "ul.legend.small",
    { "aria-label": "Tints" },
    [...TINTS.map(([name]) => name), "never"].map((name) => el(`li.${name}`, name)),
  );

function pace(block) {
  const interval = block.mean_interval_s;
  if (interval !== null)
    return [TINTS.find(([, upTo]) => interval <= upTo)[0], `every ${duration(interval)}`];
  return block.changes ? ["rarely", "changed once"] : ["never", "never changed"];
}

/** Short neighbours with the same key stand on one line: the links of a menu, the cells of a row. */
function lineOf({ path, role, text }) {
  if (text.length > SHORT) return null;
  return (
    path.match(/^(.* > tr\b[^ ]*) > t[dh]\b[^ ]*( > [^ ]+)?$/)?.[1] ??
    (role === "navigation" && "menu")
  );
}

function fold(blocks) {
  const reasons = [...new Set(blocks.map((block) => block.muted).filter(Boolean))];
  const muted = reasons.length ? ` (muted: ${reasons.slice(0, 3).join("; ")})` : "";
  return blocks.length > 0 && el("p.fold", `${count(blocks.length, "element")} hidden${muted}`);
}

/** `kept` holds the indexes of the blocks to bring out. The rest are dimmed, or hidden. */
export function outlineOf(blocks, kept, hideRest) {
  const nodes = [];
  let [line, key, hidden] = [null, null, []];
  blocks.forEach((block, n) => {
    if (hideRest && !kept.has(n)) {
      hidden.push(block);
      return;
    }
    const next = lineOf(block);
    if (!next || next !== key)
      nodes.push(fold(hidden.splice(0)), (line = el(next ? "div.line.flow" : "div.line")));
    key = next;
    const [tint, words] = pace(block);
    const look = LOOKS.get(block.tag) ?? "text";
    line.append(
      el(
        `div.block.${tint}.${kept.has(n) ? "kept" : "dropped"}.${look}`,
        { title: block.path },
        el("span.unseen", kept.has(n) ? "Kept: " : "Dropped: "),
        el("span.words", { dir: "auto" }, block.text || (look !== "image" && "(no text)")),
        block.muted && badge(`muted: ${block.muted}`, "muted"),
        el(tint === "never" && next ? "span.unseen" : "span.pace", words),
      ),
    );
  });
  return [...nodes, fold(hidden)];
}
