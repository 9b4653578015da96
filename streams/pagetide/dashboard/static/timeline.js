// A page's fetches by verdict, and for each why it did or did not alert.
import { address } from "./address.js";
import { get, server } from "./api.js";
import { choice, dayControls, days } from "./controls.js";
import { edits } from "./edits.js";
import { howToHear } from "./element.js";
import { loader, pagedList } from "./loading.js";
import { badge, card, count, empty, link, spaced, when } from "./parts.js";

const { el, fill, duration } = plain;
// The chart's rows, with their tones.
const ROWS = {
  alerts: 1,
  visible: 0,
  invisible: 2,
  unchanged: "soft",
  new: 0,
  probe: 3,
  failed: 4,
  gone: 4,
  late: "soft",
};
const FILTERS = {
  "": ["all fetches", {}],
  alerted: ["those that alerted", { alerted: true }],
  silent: ["changes that did not alert", { kind: "visible", alerted: false }],
  failed: ["failures", { kind: "failed" }],
};
const VERDICTS = {
  new: "The first good fetch, with nothing to compare.",
  unchanged: "The same bytes as before.",
  invisible: "Other bytes, but a reader sees the same.",
  late: "Older than the latest fetch, so it was not compared.",
};

function whySilent({ elements, marked }) {
  const reasons = elements.map((element, n) => element.noise ?? marked[n].muted);
  const known = [...new Set(reasons.filter(Boolean))].slice(0, 3);
  if (!reasons.length || !reasons.every(Boolean))
    known.push("held back by a rule, a cooldown or the audience of that time");
  return `No alert: ${known.join("; ")}.`;
}

function story(change) {
  if (change.kind === "visible") {
    const elements = change.elements.length + change.elements_omitted;
    const size = elements ? count(elements, "element") : "The file";
    return `${size} ${change.label ?? "changed"}. ${Object.values(change.alerts).includes("content") ? "" : whySilent(change)}`;
  }
  if (change.kind === "probe")
    return `Only the title was compared${{ true: ": it changed", false: ": it is the same" }[change.title_changed] ?? ""}.`;
  if (change.cause) return `Failed: ${change.cause}.`;
  return (
    VERDICTS[change.kind] ??
    `Status ${change.status}${change.reason ? `: ${spaced(change.reason)}` : ""}.`
  );
}

function chart({ step_s: step, steps }) {
  const at = (part) => Date.parse(part.from_at) + 500 * step;
  const amount = (part, row) => (row === "alerts" ? part.alerts : part.verdicts[row]);
  const names = Object.keys(ROWS).filter(
    (row) => row === "alerts" || steps.some((part) => amount(part, row)),
  );
  return {
    title: "Fetches over time, with one row for each verdict and one for alerts",
    x: {
      label: `In steps of ${duration(step)}`,
      unit: "time",
      min: at(steps[0]) - 2000 * step,
      max: at(steps.at(-1)) + 2000 * step,
    },
    y: { names },
    series: names.map((row, y) => ({
      label: row,
      kind: "bubbles",
      tone: ROWS[row],
      unlisted: true,
      points: steps
        .filter((part) => amount(part, row))
        .map((part) => [at(part), y, amount(part, row)]),
    })),
  };
}

/** What can be done about an element. No feedback outranks a rule. */
function action(feedback, { url, alerts }) {
  const alerted = Object.values(alerts).includes("content");
  return (element, { muted }) => {
    if (muted?.startsWith("the rule "))
      return el("p.soft.small", `To hear of this, change ${muted}.`);
    const wasTold = alerted && !element.noise && !muted;
    return [
      feedback.control(element, wasTold ? "noise" : "matters"),
      !wasTold && !server.may("feedback") && howToHear(url, element),
    ];
  };
}

export function timeline(url, feedback) {
  // The changes that are unfolded, by the start of their ids.
  const opened = new Set(address.get("open")?.split(" "));
  function item(change) {
    const line = [
      when(change.fetched_at),
      badge(change.kind, ["failed", "gone"].includes(change.kind) ? "warn" : "plain"),
      el("span.told", story(change)),
    ];
    const links = el(
      "span.links",
      Object.entries(change.alerts).map(([id, type]) =>
        link("alert", { id, page: url }, type === "content" ? "Alert" : `Alert: ${type}`),
      ),
    );
    if (!change.elements.length) return el("li", el("div.entry", line), links);
    const [inside, key] = [el("div"), change.id.slice(0, 8)];
    const draw = () => fill(inside, opened.has(key) && edits(change, action(feedback, change)));
    const unfold = ({ target: { open } }) => {
      if (open === opened.has(key)) return;
      opened[open ? "add" : "delete"](key);
      address.set({ open: [...opened].join(" ") });
      draw();
    };
    draw();
    return el(
      "li",
      el(
        "details",
        { open: opened.has(key), ontoggle: unfold },
        el("summary.entry", { "data-key": change.id }, line),
        inside,
      ),
      links,
    );
  }
  const list = pagedList({
    route: "changes",
    key: "offset",
    limit: 10,
    question: () => ({ url, ...FILTERS[address.get("show") ?? ""]?.[1], ...days() }),
    render: (items) =>
      items.length ? el("ol.fetches", items.map(item)) : empty("No such fetches."),
  });
  const labels = Object.entries(FILTERS).map(([key, [label]]) => [key, label]);
  const figure = el("figure.chart.low");
  // The records are large, so they are asked for again only when their counts differ.
  const counts = loader({
    ask: () => get("timeline", { url }),
    show(answer) {
      if (answer.steps.length) drawChart(figure, chart(answer));
      list.load();
    },
  });
  return {
    node: card(
      "Fetches",
      "Unfold a change to see its words, and why each element did or did not alert.",
      counts.problem,
      figure,
      el("div.controls", choice("Show", "show", list.change, labels), dayControls(list.change)),
      list.node,
    ),
    load: counts.load,
  };
}
