// Draws a chart from a plain description, with Chart.js, and puts its numbers in a table below.
//
//   title     what it shows, for those who can't see it
//   x, y, y2  axes: {label, unit, log, min, max, width}, or {names} for a row or column a name
//   series    {label, kind, points, axis, tone, unlisted}. The kind is "line", "dots" or "columns"
//             with points [x, y], "bins" with [from, to, y], or "bubbles" with [x, y, count]
//   marks     {label, x, to, tone}: a vertical line, or a band if it has `to`
//   notes     rows of [name, where, what] for the table, before the points
//   gutter    room on the right, to line up with a chart that has an axis there
"use strict";

globalThis.drawChart = (() => {
  const { MINUTE, HOUR, DAY, el, table } = plain;
  const UNITS = {
    number: plain.number,
    share: plain.percent,
    seconds: plain.duration,
    bytes: plain.bytes,
    time: plain.time,
  };
  const LOG_TICKS = {
    seconds: [
      1,
      10,
      MINUTE,
      10 * MINUTE,
      HOUR,
      6 * HOUR,
      DAY,
      3 * DAY,
      7 * DAY,
      30 * DAY,
      90 * DAY,
      365 * DAY,
    ],
    bytes: Array.from({ length: 13 }, (_, n) => 4 ** n),
    number: Array.from({ length: 24 }, (_, n) => (n % 2 ? 3 : 1) * 10 ** (Math.floor(n / 2) - 3)),
  };
  // Series differ in dash and marker as well as in colour.
  const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [4, 7]];
  const MARKERS = ["circle", "triangle", "rect", "rectRot", "crossRot"];

  const css = (name) =>
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const colour = (tone) => css(typeof tone === "number" ? `series-${tone % DASHES.length}` : tone);
  const spell = (axis, value) =>
    axis.names ? axis.names[value] : UNITS[axis.unit ?? "number"](value);

  function dataset(series, index, isNamed) {
    const tone = series.tone ?? index;
    const [ink, style] = [
      colour(tone),
      typeof tone === "number" ? tone % DASHES.length : tone === "paper" ? 3 : 0,
    ];
    const common = {
      label: series.label,
      yAxisID: series.axis ?? "y",
      borderColor: ink,
      backgroundColor: ink,
      pointStyle: MARKERS[style],
      data: series.points.map(([x, y]) => (isNamed ? y : { x, y })),
      series,
    };
    const bar = {
      type: "bar",
      order: 2,
      pointStyle: "rect",
      backgroundColor: `${ink}99`,
      borderWidth: 0,
    };
    const largest = Math.max(...series.points.map((point) => point[2]));
    return Object.assign(
      common,
      {
        line: () => ({
          type: "line",
          borderWidth: 2,
          borderDash: DASHES[style],
          ...(series.points.length < 6 && !series.unlisted
            ? { pointRadius: 4, clip: 8 }
            : { pointStyle: "line", pointRadius: 0 }),
        }),
        dots: () => ({
          type: "scatter",
          order: -1,
          clip: 8,
          pointRadius: tone === "paper" ? 7 : 4,
        }),
        columns: () => ({ ...bar, maxBarThickness: 48 }),
        bins: () => ({
          ...bar,
          grouped: false,
          data: series.points.map(([from, to, y]) => ({ x: (from + to) / 2, y })),
        }),
        bubbles: () => ({
          type: "scatter",
          pointStyle: "circle",
          backgroundColor: `${ink}aa`,
          borderWidth: 0,
          pointRadius: series.points.map(([, , count]) => 2 + 3 * Math.sqrt(count / largest)),
        }),
      }[series.kind](),
    );
  }

  /** Those of a logarithmic axis's ticks whose labels have room. */
  function spread(values, built) {
    const room = built.isHorizontal() ? 50 / Math.max(built.chart.width - 110, 100) : 0.1;
    const least = (built.max / built.min) ** room;
    return values.reduce(
      (kept, value) => (value < built.min || value < kept.at(-1) * least ? kept : [...kept, value]),
      [],
    );
  }

  function scale(axis, position) {
    const common = {
      position,
      min: axis.min,
      max: axis.max,
      offset: false,
      afterFit: (fitted) => (fitted.width = axis.width ?? fitted.width),
      title: { display: Boolean(axis.label), text: axis.label },
      grid: { drawOnChartArea: position !== "right", offset: false, color: css("line") },
      ticks: {
        maxRotation: 0,
        autoSkipPadding: 12,
        maxTicksLimit: position === "bottom" ? 11 : 6,
        callback: (value) => spell(axis, value),
      },
    };
    const fixed = (values) => (built) => {
      built.ticks = values(built)
        .filter((value) => value >= built.min && value <= built.max)
        .map((value) => ({ value }));
    };
    if (axis.names && position === "bottom") {
      return {
        ...common,
        type: "category",
        labels: axis.names,
        offset: true,
        grid: { display: false },
        ticks: { autoSkip: false },
      };
    }
    if (axis.names) {
      const ticks = { autoSkip: false, callback: common.ticks.callback };
      return {
        ...common,
        type: "linear",
        reverse: true,
        min: -0.6,
        max: axis.names.length - 0.4,
        ticks,
        afterBuildTicks: fixed(() => [...axis.names.keys()]),
      };
    }
    if (axis.log)
      return {
        ...common,
        type: "logarithmic",
        ticks: { ...common.ticks, autoSkip: false },
        afterBuildTicks: fixed((built) => spread(LOG_TICKS[axis.unit ?? "number"], built)),
      };
    if (axis.unit !== "time") return { ...common, type: "linear" };
    const step =
      1000 *
      ([MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 28 * DAY, 91 * DAY].find(
        (s) => axis.max - axis.min < 12000 * s,
      ) ?? 364 * DAY);
    const moments = () =>
      Array.from(
        { length: (axis.max - axis.min) / step + 2 },
        (_, n) => (Math.floor(axis.min / step) + n) * step,
      );
    common.ticks.callback = (value) =>
      step < 1000 * DAY ? plain.time(value).slice(5) : plain.time(value).slice(0, 10);
    return { ...common, type: "linear", afterBuildTicks: fixed(moments) };
  }

  // Chart.js gives all bars one width, and a bin needs its own.
  const binWidths = {
    id: "binWidths",
    beforeDatasetDraw(chart, { index, meta }) {
      const { kind, points } = chart.data.datasets[index].series;
      if (kind !== "bins") return;
      meta.data.forEach((bar, n) => {
        const [left, right] = points[n]
          .slice(0, 2)
          .map((edge) => chart.scales.x.getPixelForValue(edge));
        bar.x = (left + right) / 2;
        bar.width = Math.max(right - left - (right - left > 6 ? 2 : 0), 2);
      });
    },
  };

  const markings = (marks) => ({
    id: "marks",
    afterDatasetsDraw({ ctx, chartArea: area, scales }) {
      ctx.save();
      ctx.font = `600 12px ${Chart.defaults.font.family}`;
      marks.forEach((mark, row) => {
        const [from, to] = [mark.x, mark.to ?? mark.x].map((x) => scales.x.getPixelForValue(x));
        const [ink, top] = [colour(mark.tone ?? "ink"), area.top - 15 * row - 4];
        ctx.fillStyle = mark.to ? css("band") : ink;
        ctx.fillRect(
          from - 0.75,
          mark.to ? area.top : top - 9,
          to - from + 1.5,
          area.bottom - (mark.to ? area.top : top - 9),
        );
        // Each label takes the side away from the other marks, if there is room.
        const width = ctx.measureText(mark.label).width + 6;
        const leftwards =
          to + width > area.right || (marks.some((other) => other.x > mark.x) && from - width > 0);
        ctx.fillStyle = ink;
        ctx.textAlign = mark.to ? "center" : leftwards ? "right" : "left";
        ctx.fillText(mark.label, mark.to ? (from + to) / 2 : from + (leftwards ? -5 : 5), top);
      });
      ctx.restore();
    },
  });

  /** A point as [where, how much]. */
  function spellPoint(spec, series, point) {
    const [x, y] = [spec.x, spec[series.axis ?? "y"]];
    if (series.kind === "bins")
      return [`${spell(x, point[0])} to ${spell(x, point[1])}`, spell(y, point[2])];
    if (series.kind === "bubbles") return [spell(x, point[0]), plain.number(point[2])];
    return [spell(x, point[0]), point[1] === null ? "–" : spell(y, point[1])];
  }

  function numbers(spec, open) {
    const details = el("details", { open }, el("summary", "The numbers"));
    const rows = () => [
      ...(spec.notes ?? []),
      ...spec.series.flatMap((series) =>
        series.points.map((point) => [series.label, ...spellPoint(spec, series, point)]),
      ),
    ];
    details.addEventListener(
      "toggle",
      () => details.append(table(["Series", spec.x.label ?? "At", "Value"], rows())),
      { once: true },
    );
    return details;
  }

  return function drawChart(figure, spec) {
    const [old, canvas] = [
      figure.querySelector("canvas"),
      el("canvas", { role: "img", "aria-label": spec.title }),
    ];
    if (old) Chart.getChart(old)?.destroy();
    plain.fill(figure, el("div.plot", canvas), numbers(spec, figure.querySelector("details")?.open));
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.color = css("soft");
    const marks = spec.marks ?? [];
    const told = ({ dataset: { series }, dataIndex }) =>
      spellPoint(spec, series, series.points[dataIndex]);
    const listed = ({ datasetIndex }) => !spec.series[datasetIndex].unlisted;
    new Chart(canvas, {
      data: {
        datasets: spec.series.map((series, index) => dataset(series, index, Boolean(spec.x.names))),
      },
      plugins: [binWidths, markings(marks)],
      options: {
        animation: false,
        maintainAspectRatio: false,
        layout: { padding: { top: 4 + 15 * marks.length, right: spec.gutter } },
        interaction: { mode: "nearest", intersect: false },
        scales: {
          x: scale(spec.x, "bottom"),
          y: scale(spec.y, "left"),
          ...(spec.y2 && { y2: scale(spec.y2, "right") }),
        },
        plugins: {
          legend: {
            display: spec.series.filter((series) => !series.unlisted).length > 1,
            position: "bottom",
            labels: {
              usePointStyle: true,
              boxHeight: 8,
              filter: listed,
              sort: (a, b) => a.datasetIndex - b.datasetIndex,
            },
          },
          tooltip: {
            callbacks: {
              title: ([item]) => told(item)[0],
              label: (item) => `${item.dataset.label}: ${told(item)[1]}`,
            },
          },
        },
      },
    });
  };
})();
