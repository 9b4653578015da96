// A page as it was at two times, side by side.
import { address } from "./address.js";
import { get, sentence } from "./api.js";
import { choice, toggle } from "./controls.js";
import { edits } from "./edits.js";
import { loader } from "./loading.js";
import {
  badge,
  bare,
  button,
  card,
  count,
  empty,
  foreign,
  link,
  marked,
  pageLink,
  trail,
} from "./parts.js";

const { el, fill, number } = plain;
// The unchanged blocks that are shown on each side of a change.
const AROUND = 1;
const AT_A_TIME = 500;
const exactly = (moment) => moment.slice(0, 19).replace("T", " ");

function cell({ op, aspect, tag }, spans, mark) {
  if (!spans) return el("td.absent");
  const note = op === "moved" ? op : aspect && aspect !== "text" && `${aspect} changed`;
  return el(
    `td${op ? "" : ".same"}${/^(title|h\d)$/.test(tag) ? ".heading" : ""}`,
    { dir: "auto" },
    note && badge(note, "muted"),
    tag === "img" && el("span.soft.small", "Image "),
    marked(spans, mark),
  );
}

function table({ rows, from_at: from, to_at: to }, isWhole) {
  const lines = [];
  let folded = 0;
  function fold() {
    const text = `${count(folded, "element")} unchanged`;
    if (folded) lines.push(el("tr", el("td.fold", { colspan: 2 }, text)));
    folded = 0;
  }
  rows.forEach((row, n) => {
    const isNear = rows.slice(Math.max(n - AROUND, 0), n + AROUND + 1).some(({ op }) => op);
    if (!isWhole && !isNear) return folded++;
    fold();
    lines.push(el("tr", cell(row, row.before, "del"), cell(row, row.after, "ins")));
  });
  fold();
  const head = [from, to].map((at) => el("th", { scope: "col" }, exactly(at)));
  return el("table.versions", el("thead", el("tr", head)), el("tbody", lines));
}

/** Their times, newest first. `known` is the last answer. */
async function allVersions(url, known) {
  const times = [];
  for (let offset = 0; offset !== null; ) {
    const listing = await get("versions", { url, limit: AT_A_TIME, offset });
    times.push(...listing.items.map((version) => version.fetched_at));
    if (listing.total === known.length && times[0] === known[0]) return known;
    offset = listing.next_offset;
  }
  return times;
}

export async function historyView(main) {
  const { url, title } = await get("page", { url: address.get("url") });
  document.title = `History of ${title || url} · pagetide`;
  const [sheet, changes, tally] = [el("div"), el("div"), el("span.soft.small", { role: "status" })];
  let [diff, times] = [null, []];

  function change(changes) {
    address.set(changes);
    return load();
  }
  // Choosing one side pins the other, which by default would follow it.
  const pin = (changes) => change({ from: diff?.from_at, to: diff?.to_at, ...changes });
  const [from, to] = [choice("From", "from", pin), choice("To", "to", pin)];
  const step = (text, target) => {
    const node = button(text, () => target() && change({ from: null, to: target() }));
    return Object.assign(node, { target });
  };
  const steps = [
    step("← Earlier change", () => diff?.previous_at && diff.from_at),
    step("Later change →", () => diff?.next_at),
  ];
  const jump = el("input", {
    type: "date",
    min: "1970-01-01",
    onchange: () =>
      jump.value && jump.validity.valid && change({ from: null, to: `${jump.value}T23:59:59Z` }),
  });
  const whole = toggle("Show the whole page", "whole", (changes) => (address.set(changes), draw()));

  function draw() {
    if (!diff) return;
    whole.box.checked = address.flag("whole") ?? !diff.rows.some(({ op }) => op);
    fill(
      sheet,
      diff.warnings.map((text) => el("p.problem", foreign(sentence(text)))),
      diff.rows.length ? table(diff, whole.box.checked) : empty("It has no text."),
    );
  }

  const { problem, load } = loader({
    question: () => ({ url, ...address.pick(["from", "to"]) }),
    async ask(query) {
      times = await allVersions(url, times);
      const offer = (...chosen) =>
        [from, to].forEach((select, n) => {
          const all = [...new Set([...times, chosen[n]])].filter(Boolean);
          select.offer(
            all.map((at) => [at, exactly(at)]),
            chosen[n] ?? "",
          );
        });
      // Also where the comparison is refused, so that there is another to choose.
      if (!diff) offer(query.from, query.to);
      const answer = await get("diff", query);
      offer(answer.from_at, answer.to_at);
      return answer;
    },
    show(answer) {
      diff = answer;
      for (const each of steps) each.ariaDisabled = !each.target();
      const words = diff.words && `, +${number(diff.words.added)} −${number(diff.words.removed)} words`;
      const differ = `${count(diff.elements.length + diff.elements_omitted, "element")} changed`;
      tally.textContent =
        diff.from_at === diff.to_at ? "One version on both sides" : `${differ}${words ?? ""}`;
      draw();
      fill(changes, diff.elements.length > 0 && card("What changed", null, edits(diff)));
    },
    results: [sheet, changes, tally],
  });
  fill(
    main,
    trail(link("pages", {}, "Pages"), pageLink(url, bare(url)), "History"),
    el("h1.clamped", foreign(title || url)),
    card(
      "Side by side",
      null,
      el("div.controls", from, to, el("label.field", el("span", "Go to a day"), jump)),
      el("div.controls", steps, whole, tally),
      problem,
      sheet,
    ),
    changes,
  );
  await load();
  return load;
}
