// Adding a page to those that are fetched, and taking one off.
import { explain, get, post } from "./api.js";
import { loader } from "./loading.js";
import { badge, button, foreign, refill } from "./parts.js";

const { el, fill } = plain;

export function watchForm(onchange) {
  const input = el("input", {
    type: "text",
    inputmode: "url",
    autocapitalize: "off",
    spellcheck: "false",
    required: true,
    placeholder: "https://example.org/prices",
  });
  const said = el("p.small", { role: "status" });

  async function send(route, given, told) {
    try {
      told((await post(route, { url: given })).url);
      onchange();
    } catch (error) {
      fill(said, el("span.problem", explain(error)));
    }
  }
  const undo = (url) =>
    send("unwatch", url, () => {
      fill(said, foreign(url), " is no longer watched.");
      input.focus();
    });
  function add(event) {
    event.preventDefault();
    send("watch", input.value, (url) => {
      input.value = "";
      const back = button("Undo", () => undo(url), { class: "quiet" });
      fill(said, "Watching ", foreign(url), ". It is listed after its first fetch. ", back);
    });
  }
  return el(
    "form",
    { onsubmit: add },
    el(
      "div.controls",
      el("label.field.wide", el("span", "Watch a page"), input),
      el("button", "Add"),
    ),
    said,
  );
}

export function watchSwitch(url) {
  const [body, said] = [el("span"), el("span.small", { role: "status" })];
  async function flip(watched) {
    try {
      await post(watched ? "unwatch" : "watch", { url });
      fill(said, watched && "It is no longer fetched. Its history stays.");
      await load();
    } catch (error) {
      fill(said, el("span.problem", explain(error)));
    }
  }
  const { problem, load } = loader({
    ask: () => get("watched", { url }),
    show: ({ watched }) =>
      refill(
        body,
        !watched && badge("not watched", "muted"),
        button(watched ? "Stop watching" : "Watch this page", () => flip(watched), {
          "data-key": "watch",
        }),
      ),
  });
  return { node: [body, said, problem], load };
}
