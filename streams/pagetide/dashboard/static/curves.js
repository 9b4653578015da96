// The change curve over the revisitation curve, and the elements' rates on the same axis.
import { card, empty } from "./parts.js";

const { el, fill, number, duration, percent } = plain;
// Both charts give their axes this many pixels, so that one time stands above the other.
const AXIS = 58;
// A bar with less than this share of the returns is never the peak.
const LEAST_PEAK = 0.05;
// The first bin starts at 0, which a logarithmic axis lacks.
const bin = (from, to, value) => [from || to / 2, to, value];

function draw(holder, spec, whenEmpty) {
  if (!spec.series.length) return fill(holder, empty(whenEmpty));
  return drawChart(holder, spec);
}

/** Rows of a name, a time, and what it means or why there is none. */
function landmarks({ change, revisit }) {
  const noKnot = {
    flat: "The page hardly changes, so its curve is flat.",
    sloped: "The curve is still falling: the page has not been seen to turn over.",
  };
  const knot = change.knot
    ? [duration(change.knot.lag_s), `The curve levels off here, at ${number(change.knot.dice)}.`]
    : ["none", noKnot[change.shape] ?? "It takes more fetches to draw the curve."];
  const noPeak = revisit.visits ? "Too few visitors have come back." : "No visits were seen.";
  const peak = revisit.peak_s ? [duration(revisit.peak_s), peakStory(revisit)] : ["none", noPeak];
  return [
    ["Knot", ...knot],
    ["Peak", ...peak],
  ];
}

function peakStory({ curve, peak_s: peak, pogo_share: pogo }) {
  const top = curve.reduce((best, gap) => (gap.normalised > best.normalised ? gap : best));
  const usual = "People come back after this time more than they do to other pages.";
  if (top.from_s <= peak && peak <= top.to_s) return usual;
  const bar = `The bar up to ${duration(top.to_s)} is higher`;
  if (top.share < LEAST_PEAK) return `${bar}, but holds too few of the returns to be the peak.`;
  return pogo
    ? `${bar}, but the peak leaves out pogo-sticking: quick returns from the site’s other pages.`
    : usual;
}

export function curves() {
  const notes = el("dl.landmarks.small");
  const [both, shares, still] = [el("figure.chart"), el("figure.chart.low"), el("p.soft.small")];
  const node = card(
    "Change and revisits",
    "How much the page resembles itself after a time, and how soon people return compared with all pages. The knot is the time in which it turns over, and the peak the most usual time between two visits.",
    both,
    notes,
    el("h3", "How often its elements change"),
    still,
    shares,
  );

  function show({ change, revisit }) {
    const similarity = change.curve.map((point) => [Math.max(point.lag_s, 1), point.dice]);
    const revisits = revisit.curve.map((gap) => bin(gap.from_s, gap.to_s, gap.normalised));
    const rates = change.element_intervals
      .filter((part) => part.to_s)
      .map((part) => bin(part.from_s, part.to_s, part.share));
    const times = [
      ...similarity.map(([lag]) => lag),
      ...[...revisits, ...rates].flatMap(([from, to]) => [from, to]),
    ];
    const x = {
      unit: "seconds",
      log: true,
      min: Math.min(...times) / 1.5,
      max: Math.max(...times, 8 * Math.min(...times)) * 1.2,
    };
    const peak = revisit.peak_s && {
      x: revisit.peak_s,
      label: `peak ${duration(revisit.peak_s)}`,
      tone: 1,
    };
    const knot = change.knot && {
      x: change.knot.lag_s,
      label: `knot ${duration(change.knot.lag_s)}`,
      tone: 0,
    };
    // A change of a word or two must not fill the chart.
    const floor = Math.max(
      Math.floor(Math.min(...similarity.map(([, dice]) => dice - 0.02), 0.9) * 10) / 10,
      0,
    );
    const axes = [
      similarity.length && [
        { label: "Similarity (Dice)", min: floor, max: 1, width: AXIS },
        { label: "Change curve", kind: "line", points: similarity, tone: 0 },
      ],
      revisits.length && [
        { label: "Revisits × usual", min: 0, width: AXIS },
        { label: "Revisitation curve", kind: "bins", points: revisits, tone: 1 },
      ],
    ].filter(Boolean);
    const told = landmarks({ change, revisit });
    fill(
      notes,
      told.map(([name, at, why]) => el("div", el("dt", `${name}: ${at}`), el("dd.soft", why))),
    );
    draw(
      both,
      {
        title: "The change curve with its knot, over the revisitation curve with its peak",
        x: { ...x, label: "Time between two versions, or two visits" },
        y: axes[0]?.[0],
        y2: axes[1]?.[0],
        series: axes.map(([, series], n) => ({ ...series, axis: n ? "y2" : "y" })),
        marks: [knot, peak].filter(Boolean),
        notes: told,
      },
      "No curves yet: they need a few fetches, or visitors who return.",
    );

    const never = change.element_intervals.find((part) => !part.to_s);
    still.textContent = never?.share ? `${percent(never.share)} of them have never changed.` : "";
    draw(
      shares,
      {
        title: "The share of elements at each change interval",
        x: { ...x, label: "Time between an element’s changes" },
        y: { label: "Elements", unit: "share", min: 0, width: AXIS },
        gutter: axes.length > 1 ? AXIS : 0,
        series: rates.length ? [{ label: "Elements", kind: "bins", points: rates, tone: 2 }] : [],
        marks: peak ? [peak] : [],
      },
      "No element has been seen to change.",
    );
  }
  return { node, show };
}
