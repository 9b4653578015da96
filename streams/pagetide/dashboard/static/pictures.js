// A page as a browser showed it: an alert's change, and the page shaded by rate or by resonance.
import { get, withQuery } from "./api.js";
import { pace } from "./outline.js";
import { card, svg } from "./parts.js";

const { el, time } = plain;
// Pixels around a block that is kept.
const MARGIN = 5;

/** How many a page has. The rest of a view does not depend on whether they can be reached. */
export const screenshots = (url) =>
  get("screenshots", { url, limit: 1 }).then(
    ({ total }) => total,
    () => 0,
  );

/** The card stays hidden unless the server has a picture of this change. */
export function changePicture({ id, summary }) {
  const sides = el("div.sides.pictures");
  const node = Object.assign(card("On the page", null, sides), { hidden: true });
  function side(name) {
    const src = withQuery("api/picture", { alert: id, side: name });
    const alt = `The page ${name} the change, with this marked: ${summary}`;
    const image = el("img", { src, alt, onload: () => (node.hidden = false) });
    return el("a", { href: src, title: "Open it in full size" }, image);
  }
  return { node, load: () => sides.firstChild || sides.append(side("before"), side("after")) };
}

function rectangle([x, y, width, height], margin, attributes, ...children) {
  const place = { x: x - margin, y: y - margin, rx: 4 };
  const size = { width: width + 2 * margin, height: height + 2 * margin };
  return svg("rect", { ...place, ...size, ...attributes }, ...children);
}

/** With `kept`, the indexes of some blocks, all else is veiled. Without, each block is tinted. */
export function shadedPicture({ url, blocks }, { at, width, height, boxes }, kept) {
  const shown = [...blocks.keys()].filter((n) => boxes[n] && (!kept || kept.has(n)));
  // A block that holds others lies under them.
  shown.sort((a, b) => boxes[b][2] * boxes[b][3] - boxes[a][2] * boxes[a][3]);
  const marks = shown.map((n) => {
    const [tint, words] = pace(blocks[n]);
    const muted = blocks[n].muted ? `, muted: ${blocks[n].muted}` : "";
    const title = svg("title", {}, `${blocks[n].text.slice(0, 80)}: ${words}${muted}`);
    return rectangle(boxes[n], kept ? MARGIN : 1, { class: `spot ${tint}`, "data-block": n, tabindex: -1 }, title);
  });
  const whole = { width, height };
  const holes = shown.map((n) => rectangle(boxes[n], MARGIN, { fill: "black" }));
  const veil = [
    svg("mask", { id: "holes" }, svg("rect", { ...whole, fill: "white" }), ...holes),
    svg("rect", { ...whole, class: "veil", mask: "url(#holes)" }),
  ];
  const how = kept ? "with all veiled but what is kept" : "tinted by how often each part changes";
  return svg(
    "svg",
    {
      class: `shaded ${kept ? "veiled" : "tinted"}`,
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": `The page at ${time(at)}, ${how}`,
    },
    svg("image", { ...whole, href: withQuery("api/screenshot", { url, at }) }),
    ...(kept ? veil : []),
    ...marks,
  );
}
