// Adding pages to those that are fetched, and showing what their first fetch found.
import { explain, getIfAny, post } from "./api.js";
import { action, bare, count, foreign, pageLink, trouble } from "./parts.js";

const { el, fill } = plain;
const [LOOK_MS, MOST_LOOKS] = [500, 240];
// Of a long list, only the first pages are waited for here.
const MOST_PREVIEWS = 10;
const FIRST_WORDS = 240;

/** As they are pasted from a list, a spreadsheet's column or a sentence. */
const urlsIn = (text) => [
  ...new Set(
    text
      .split(/\s+|[,;](?=https?:\/\/)/)
      .map((word) => word.replace(/^["'<“]+|["'>”,;]+$/g, ""))
      .filter((word) => /[\p{L}\p{N}]/u.test(word)),
  ),
];

function seen({ title, blocks, items, blocks_omitted: omitted }) {
  const own = blocks.filter(({ role, tag, text }) => role === "content" && tag !== "title" && text);
  const words = own.map(({ text }) => text).join(" · ");
  const found = [
    count(blocks.length + omitted, "element"),
    items.length && count(items.length, "item"),
  ];
  return [
    title && el("strong", foreign(title)),
    words &&
      el("p", { dir: "auto" }, words.slice(0, FIRST_WORDS), words.length > FIRST_WORDS && "…"),
    el("p.soft", words ? `It has ${found.filter(Boolean).join(" and ")}.` : "It shows no text."),
  ];
}

async function preview(url, node) {
  for (let n = 0; n < MOST_LOOKS && node.isConnected; n++) {
    const profile = await getIfAny("page", { url }).catch(() => null);
    if (profile && trouble(profile)) return fill(node, el("p.problem", trouble(profile)));
    const outline = profile && (await getIfAny("outline", { url }).catch(() => null));
    if (outline) return fill(node, seen(outline));
    await new Promise((done) => setTimeout(done, LOOK_MS));
  }
  fill(node, el("p.soft", "It still awaits its first fetch."));
}

export function addForm(onchange) {
  const input = el("textarea", {
    rows: 1,
    inputmode: "url",
    autocapitalize: "off",
    spellcheck: "false",
    required: true,
    placeholder: "One or more addresses",
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    },
  });
  const results = el("ol.added.small", { "aria-live": "polite" });
  let isAdding = false;

  async function undo(url, item) {
    try {
      await post("unwatch", { url });
      fill(item, foreign(url), " is no longer watched.");
      input.focus();
      onchange();
    } catch (error) {
      item.append(el("span.problem", explain(error)));
    }
  }

  /** Gives whether it is watched now. */
  async function add(given, hasPreview) {
    const item = results.appendChild(el("li"));
    try {
      const { url, was_watched: was, settings } = await post("watch", { url: given });
      const [link, shown] = [pageLink(url, bare(url)), el("div.preview")];
      if (was) fill(item, link, ` is watched already${settings.paused ? ", and paused" : ""}.`);
      else
        fill(
          item,
          "Watching ",
          link,
          ". ",
          action("Undo", () => undo(url, item), "quiet"),
        );
      if (!was && hasPreview) {
        item.append(fill(shown, el("p.soft", "Fetching it…")));
        preview(url, shown);
      }
      return true;
    } catch (error) {
      fill(item, el("span.problem", explain(error)));
      return false;
    }
  }

  async function submit(event) {
    event.preventDefault();
    if (isAdding) return;
    isAdding = true;
    fill(results);
    const left = [];
    for (const [n, url] of urlsIn(input.value).entries())
      if (!(await add(url, n < MOST_PREVIEWS))) left.push(url);
    [input.value, isAdding] = [left.join("\n"), false];
    onchange();
  }
  const field = el("label.field.wide", el("span", "Watch a page"), input);
  const send = el(
    "button",
    { onclick: (event) => event.detail > 1 && event.preventDefault() },
    "Add",
  );
  const form = el(
    "form.card.adding",
    { onsubmit: submit },
    el("div.controls", field, send),
    results,
  );
  return form;
}
