// Keeping a part of a view in step with its controls, also when a request fails.
import { address } from "./address.js";
import { explain, get, isFinal, Refusal } from "./api.js";
import { refill } from "./parts.js";

const { el, fill, number } = plain;
const RETRY_MS = 2000;

/**
 * `question` gives what the controls ask for, `ask` its answer, and `show` draws that in `results`.
 * One request is on its way at a time, always the newest. After a failure, results of another
 * question are hidden until a retry succeeds. `problem` is the node that says so.
 */
export function loader({ question = () => null, ask, show, results = [] }) {
  const problem = el("div", { role: "alert" });
  let [asking, isStale, retry] = [null, false, null];
  let [shownQuestion, shownAnswer] = [null, null];

  function hide(isHidden) {
    for (const node of results) node.classList.toggle("outdated", isHidden);
  }

  async function once() {
    const asked = question();
    const text = JSON.stringify(asked);
    let answer;
    try {
      answer = await ask(asked);
    } catch (error) {
      hide(text !== shownQuestion);
      const said = `${explain(error)}${isFinal(error) ? "" : " Trying again."}`;
      if (problem.textContent !== said) fill(problem, el("p.problem", said));
      if (!isFinal(error)) retry = setTimeout(load, RETRY_MS);
      if (!(error instanceof Refusal)) console.error(error);
      return;
    }
    fill(problem);
    hide(false);
    const seen = JSON.stringify(answer);
    if (text !== shownQuestion || seen !== shownAnswer) show(answer, asked);
    [shownQuestion, shownAnswer] = [text, seen];
  }

  async function run() {
    while (isStale) {
      isStale = false;
      clearTimeout(retry);
      await once();
    }
  }

  function load() {
    isStale = true;
    return (asking ??= run().finally(() => (asking = null)));
  }
  return { problem, load };
}

/** A paged list of a route's items. Its offset is in the address, under `key`. */
export function pagedList({ route, key, limit, question = () => ({}), render, onshow, label }) {
  const [body, place] = [el("div"), el("span.soft.small")];
  const offset = () => Math.max(Math.trunc(Number(address.get(key))) || 0, 0);
  let [total, shown] = [0, null];
  const step = (text, to) => {
    async function turn() {
      if (button.ariaDisabled === "true") return;
      await change({ [key]: to() || null });
      if (node.getBoundingClientRect().top < 0) node.scrollIntoView();
    }
    const button = el("button", { type: "button", onclick: turn }, text);
    return button;
  };
  const back = step("Previous", () => Math.max(Math.min(offset(), total) - limit, 0));
  const on = step("Next", () => offset() + limit);
  const name = `More ${label ?? route}`;
  const pager = el("nav.pager", { "aria-label": name, hidden: true }, place, back, on);

  function show(listing, { offset: at }) {
    const { items, next_offset: next } = listing;
    [total, shown] = [listing.total, items];
    // A form in it that is being filled in must stay.
    if (!body.querySelector("form :focus")) refill(body, render(items));
    pager.hidden = !at && next === null;
    place.textContent = items.length
      ? `${number(at + 1)} to ${number(at + items.length)} of ${number(total)}`
      : "";
    // Not `disabled`, which would drop the keyboard's focus.
    [back.ariaDisabled, on.ariaDisabled] = [!at, next === null];
    onshow?.(listing);
  }
  const { problem, load } = loader({
    question: () => ({ ...question(), limit, offset: offset() }),
    ask: (asked) => get(route, asked),
    show,
    results: [body, place],
  });
  /** For what `render` takes from elsewhere than the answer. */
  const redraw = () => shown && refill(body, render(shown));
  function change(changes) {
    address.set({ [key]: null, ...changes });
    return load();
  }
  const node = el("div.paged", problem, body, pager);
  return { node, load, change, redraw };
}
