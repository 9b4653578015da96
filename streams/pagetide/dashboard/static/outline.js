// A page's own content in reading order, each block tinted by how fast it changes.
import { percent } from "./clicks.js";
import { badge, count } from "./parts.js";
import { sparkline } from "./sparkline.js";

const { HOUR, DAY, el, duration, time } = plain;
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
const LONGEST_LABEL = 120;

export const legend = () =>
  el(
    "ul.legend.small",
    { "aria-label": "Tints" },
    [...TINTS.map(([name]) => name), "never"].map((name) => el(`li.${name}`, name)),
  );

/** Its tint, and its rate in words. */
export function pace(block) {
  const interval = block.mean_interval_s;
  const whose = block.has_list_rate ? "list: " : "";
  if (interval !== null)
    return [TINTS.find(([, upTo]) => interval <= upTo)[0], `${whose}every ${duration(interval)}`];
  if (!block.changes) return ["never", "never changed"];
  // It was added to the page, and has no changes of its own.
  return block.last_change_at === null
    ? ["never", "same since it came"]
    : ["rarely", "changed once"];
}

/** What a figure is of, for when its neighbours are hidden. */
function labelOf(blocks, n) {
  const [{ context, changes, text }, before] = [blocks[n], blocks[n - 1]?.text ?? ""];
  const isBare = changes > 0 && /\d/.test(text) && !/\p{L}{3}/u.test(text);
  const isName = before.length <= LONGEST_LABEL && /\p{L}/u.test(before) && !/\d/.test(before);
  const near = isBare && isName && !context?.includes(before) && before;
  return [context, near].filter(Boolean).join(" · ");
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
export function outlineOf({ blocks, as_of: until }, kept, hideRest, figures) {
  const nodes = [];
  const charted = new Map(figures.map((figure) => [figure.element_id ?? figure.path, figure]));
  let [line, key, hidden, shown] = [null, null, [], null];
  blocks.forEach((block, n) => {
    if (hideRest && !kept.has(n)) {
      hidden.push(block);
      return;
    }
    const figure = charted.get(block.element_id ?? block.path);
    const label = hideRest && (figure || block.context) && labelOf(blocks, n);
    const next = !label && lineOf(block);
    const last = block.last_change_at && `Last changed ${time(block.last_change_at)}`;
    if (!next || next !== key)
      nodes.push(fold(hidden.splice(0)), (line = el(next ? "div.line.flow" : "div.line")));
    key = next;
    const [tint, words] = pace(block);
    const look = LOOKS.get(block.tag) ?? "text";
    // The blocks of a list have one share, which is said once.
    const isFirst = block.click_share > 0 && block.click_share !== shown?.click_share;
    shown = block;
    line.append(
      el(
        `div.block.${tint}.${kept.has(n) ? "kept" : "dropped"}.${look}`,
        { "data-block": n, tabindex: -1 },
        el("span.unseen", kept.has(n) ? "Kept: " : "Dropped: "),
        label && el("span.label", { dir: "auto" }, label),
        el("span.words", { dir: "auto" }, block.text || (look !== "image" && "(no text)")),
        block.muted && badge(`muted: ${block.muted}`, "muted"),
        isFirst && badge(`${percent(block.click_share)} of clicks`, "tag"),
        figure && sparkline(figure.values, until),
        el(tint === "never" && next ? "span.unseen" : "span.pace", { title: last }, words),
      ),
    );
  });
  return [...nodes, fold(hidden)];
}
