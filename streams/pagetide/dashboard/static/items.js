// Items: an alert's with their changed fields, and a page's with their histories.
import { address } from "./address.js";
import { server } from "./api.js";
import { threshold } from "./element.js";
import { pagedList } from "./loading.js";
import { badge, card, count, empty, foreign, when } from "./parts.js";
import { sparkline } from "./sparkline.js";

const { el } = plain;
const SHOWN_AT_FIRST = 10;
const SHOWN_FIELDS = 6;

function titleOf({ title, link }) {
  const text = foreign(title || "(no title)");
  const isWeb = /^https?:\/\//.test(link ?? "");
  const away = { href: link, title: link, rel: "noreferrer", target: "_blank" };
  return el("strong", isWeb ? el("a", away, text, " ↗") : text);
}

function values({ before, after }, isChange) {
  if (!isChange) return foreign(after ?? before ?? "");
  const [was, is] = [before && el("del", foreign(before)), after && el("ins", foreign(after))];
  return [was, was && is && " → ", is];
}

// The list of a section is all that stands under headings of its rank, which may be the whole page.
const isSection = (list) => /^(h[1-6]|strong)( #\d+)?$/.test(list);
const row = (name, ...value) => [el("dt", foreign(name)), el("dd", value)];
const baseName = (name) => name.replace(/ #\d+$/, "");

/** `controls` gives what can be done about a list, or about a field of all its items. */
function itemChange(item, controls) {
  const isChange = item.op === "changed";
  const shown = isChange ? item.fields : item.fields.slice(0, SHOWN_FIELDS);
  const left = item.fields.length - shown.length + item.fields_omitted;
  return el(
    "li.edit",
    el("div.about", badge(item.op), titleOf(item)),
    el(
      "dl.fields.small",
      shown.map((field) => row(field.name, values(field, isChange))),
    ),
    left > 0 && el("p.soft.small", `And ${count(left, "more field")}.`),
    controls(item.list, isChange ? shown.map((field) => field.name) : []),
  );
}

/** Each list and field is offered once, at the first item that has it. */
function offers(feedback, team, verdict) {
  const offered = new Set();
  const isNew = (key) => !offered.has(key) && offered.add(key);
  const aspects = ["link", "image", "format", "section"];
  return (list, names) => {
    if (isSection(list) || !server.may("feedback")) return null;
    const fields = names.map(baseName).filter((name) => !aspects.includes(name));
    return [null, ...fields]
      .filter((field) => isNew(JSON.stringify([list, field])))
      .map((field) => feedback.control({ list, field }, verdict, team));
  };
}

/** An edit to a section's prose is left to its element. */
export function alertItems({ items, items_omitted: omitted, team }, feedback) {
  const controls = offers(feedback, team, "noise");
  const nodes = items
    .filter((item) => item.op !== "changed" || !isSection(item.list))
    .map((item) => itemChange(item, controls));
  const rest = nodes.splice(SHOWN_AT_FIRST);
  return (
    nodes.length > 0 &&
    card(
      "Items",
      null,
      el("ol.items", nodes),
      rest.length > 0 &&
        el("details.more", el("summary", count(rest.length, "more item")), el("ol.items", rest)),
      omitted > 0 && el("p.soft.small", `The record leaves out ${count(omitted, "further item")}.`),
    )
  );
}

function event(each) {
  const isWhole = each.op !== "changed" && !each.field;
  const what = isWhole ? [each.op, " ", el("span.soft", values(each))] : values(each, true);
  const muted = each.noise && [" ", badge(`noise: ${each.noise}`, "muted")];
  const name = each.field && [foreign(each.field), ": "];
  return [el("dt", when(each.fetched_at)), el("dd", name, what, muted)];
}

function pageItem(url, item, feedback, opened, onchange) {
  const until = item.history[0]?.fetched_at;
  const since = item.since ? ["came ", when(item.since)] : "there from the start";
  const fields = Object.entries(item.fields);
  const charts = item.figures.map(({ field, values: points }) =>
    el("span.chart", field && el("span.soft.small", foreign(field)), sparkline(points, until)),
  );
  const line = (field, text) => threshold(url, { item: item.key, field }, text, onchange);
  const details = el(
    "details",
    { open: opened.has(item.key) },
    el(
      "summary.entry",
      { "data-key": `item ${item.key}` },
      el("span.told", foreign(item.title || "(no title)")),
      charts,
      el("span.soft.small", item.changes ? count(item.changes, "change") : since),
    ),
    el("p.small", titleOf(item), el("span.soft", " · ", since)),
    el(
      "dl.fields.small",
      fields.map(([name, text]) => row(name, foreign(text), line(name, text))),
    ),
    item.changes > 0 && [el("h3.small", "History"), el("dl.fields.small", item.history.map(event))],
    offers(feedback, null, null)(item.list, Object.keys(item.fields)),
  );
  details.addEventListener("toggle", () => opened[details.open ? "add" : "delete"](item.key));
  return el("li.edit", details);
}

export function pageItems(url, feedback, onchange) {
  const opened = new Set();
  const search = el("input", {
    type: "search",
    "aria-label": "Find an item",
    placeholder: "Find an item",
    value: address.get("item") ?? "",
    oninput: () => list.change({ item: search.value || null }),
  });
  const list = pagedList({
    route: "items",
    key: "items",
    limit: SHOWN_AT_FIRST,
    question: () => ({ url, q: address.get("item") }),
    render: (items) =>
      items.length
        ? el(
            "ol.items",
            items.map((item) => pageItem(url, item, feedback, opened, onchange)),
          )
        : empty(search.value ? "No item has those words." : "The page has no items."),
  });
  const lead = "Its jobs, products, rows and sections, the last to change first.";
  return { node: card("Items", lead, el("div.controls", search), list.node), load: list.load };
}
