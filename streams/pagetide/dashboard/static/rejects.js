// Rejected input by reason.
import { pagedList } from "./loading.js";
import { card, empty, foreign, spaced, when } from "./parts.js";

const { el, number, time } = plain;

const place = ({ file, line, topic, partition, offset }) =>
  file ? `${file}:${line ?? ""}` : topic && `${topic} ${partition}@${offset}`;

const message = ({ at, message: text, source }) =>
  el("li.small", el("span.soft", when(at), " "), foreign(text), " ", el("code.soft", place(source)));

function reason({ reason: name, count, first_at: first, last_at: last, messages }) {
  const span = time(first) === time(last) ? when(last) : [when(first), " to ", when(last)];
  return el(
    "li",
    el("strong", spaced(name)),
    ` × ${number(count)} `,
    el("span.soft.small", span),
    el("ul.messages", messages.map(message)),
  );
}

export function rejects() {
  const list = pagedList({
    route: "rejects",
    key: "rejects",
    limit: 50,
    render: (items) =>
      items.length ? el("ol.rejects", items.map(reason)) : empty("No input was rejected."),
  });
  return { node: card("Rejects", null, list.node), load: list.load };
}
