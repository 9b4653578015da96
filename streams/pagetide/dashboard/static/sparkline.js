// A figure's values over time, small enough to stand beside it.
import { svg } from "./parts.js";

const { el, time } = plain;
const [WIDTH, HEIGHT, MARGIN] = [96, 22, 3];
const MOST_LISTED = 12;
const exactly = (value) => value.toLocaleString("en", { maximumFractionDigits: 6 });

/** `values` are pairs of a time and a number. Each holds until the next, and the last to `until`. */
export function sparkline(values, until) {
  const [times, numbers] = [values.map(([at]) => Date.parse(at)), values.map(([, value]) => value)];
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  const end = Math.max(Date.parse(until), times.at(-1));
  const x = (at) => MARGIN + ((WIDTH - 2 * MARGIN) * (at - times[0])) / (end - times[0] || 1);
  const y = (value) => MARGIN + ((HEIGHT - 2 * MARGIN) * (high - value)) / (high - low || 1);
  const steps = times.map((at, n) => `H${x(at)}V${y(numbers[n])}`).join("");
  const listed = values.slice(-MOST_LISTED).map(([at, value]) => `${time(at)}: ${exactly(value)}`);
  return el(
    "span.spark",
    { role: "img", "aria-label": `Its values: ${listed.join("; ")}`, title: listed.join("\n") },
    svg(
      "svg",
      { width: WIDTH, height: HEIGHT, viewBox: `0 0 ${WIDTH} ${HEIGHT}` },
      svg("path", { d: `M${MARGIN} ${y(numbers[0])}${steps}H${x(end)}` }),
      svg("circle", { cx: x(end), cy: y(numbers.at(-1)), r: 2.5 }),
    ),
    `${exactly(low)} to ${exactly(high)}`,
  );
}
