// Elements and numbers, for the report and the dashboard. Strings only ever become text nodes.
"use strict";

globalThis.plain = (() => {
  const [MINUTE, HOUR, DAY] = [60, 3600, 86400];

  /** el("a.quiet", {href}, "text"): an element with classes, attributes, listeners and children. */
  function el(name, ...rest) {
    const [tag, ...classes] = name.split(".");
    const node = document.createElement(tag);
    if (classes.length) node.classList.add(...classes);
    const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
    for (const [key, value] of Object.entries(attributes)) {
      if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
      else if (value !== false && value != null)
        node.setAttribute(key, value === true ? "" : value);
    }
    return fill(node, ...rest);
  }

  /** Replaces a node's children. Null, false and "" stand for nothing. */
  function fill(node, ...children) {
    node.replaceChildren();
    for (const child of children.flat(Infinity)) if (child) node.append(child);
    return node;
  }

  const number = (value) =>
    value.toLocaleString(
      "en",
      Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
    );

  function duration(seconds) {
    for (const [unit, size, from] of [
      ["years", 365 * DAY, 730 * DAY],
      ["days", DAY, 2 * DAY],
      ["h", HOUR, 0.99 * HOUR],
    ]) {
      const count = seconds / size;
      if (seconds >= from) return `${Number(count.toFixed(count < 10 ? 1 : 0))} ${unit}`;
    }
    return seconds >= MINUTE ? `${Math.round(seconds / MINUTE)} min` : `${Math.round(seconds)} s`;
  }

  const time = (moment) => new Date(moment).toISOString().slice(0, 16).replace("T", " ");
  const percent = (share) => `${Number((share * 100).toPrecision(share < 0.1 ? 2 : 3))}%`;
  const bytes = (count) => (count < 1024 ? `${number(count)} B` : `${number(count / 1024)} KB`);

  function table(head, rows) {
    const line = ([first, ...rest]) =>
      el(
        "tr",
        el("th", { scope: "row" }, first),
        rest.map((cell) => el("td", cell)),
      );
    const top = el(
      "tr",
      head.map((name) => el("th", { scope: "col" }, name)),
    );
    return el(
      "div.scroll",
      { tabindex: 0 },
      el("table", el("thead", top), el("tbody", rows.map(line))),
    );
  }

  return { MINUTE, HOUR, DAY, el, fill, number, duration, time, percent, bytes, table };
})();
