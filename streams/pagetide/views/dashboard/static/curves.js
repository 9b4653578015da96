// The change curve over the revisitation curve, and the elements' rates on the same axis.
import { card, empty } from "./parts.js";

const { el, fill, duration, percent } = plain;
// Both charts give their axes this many pixels, so that one time stands above the other.
const AXIS = 58;
// The first bin starts at 0, which a logarithmic axis lacks.
const bin = (from, to, value) => [from || to / 2, to, value];

function draw(holder, spec, whenEmpty) {
  if (!spec.series.length) return fill(holder, empty(whenEmpty));
  return drawChart(holder, spec);
}

export function curves() {
  const [both, shares, still] = [el("figure.chart"), el("figure.chart.low"), el("p.soft.small")];
  const node = card(
    "Change and revisits",
    "How much the page resembles itself after a time, and how soon people return compared with all pages.",
    both,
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
    draw(
      both,
      {
        title: "The change curve with its knot, over the revisitation curve with its peak",
        x: { ...x, label: "Time between two versions, or two visits" },
        y: axes[0]?.[0],
        y2: axes[1]?.[0],
        series: axes.map(([, series], n) => ({ ...series, axis: n ? "y2" : "y" })),
        marks: [knot, peak].filter(Boolean),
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
