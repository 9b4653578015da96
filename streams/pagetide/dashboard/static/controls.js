// Labelled controls whose values are in the address. Each calls `change` with its new value by key.
import { address } from "./address.js";

const { DAY, el, fill } = plain;
const TYPING_MS = 200;

/** `offer` takes pairs of a value and what it reads as. The address's own is always among them. */
export function choice(label, key, change, choices = []) {
  const select = el("select", { onchange: () => change({ [key]: select.value }) });
  const node = el("label.field", el("span", label), select);
  let offered = null;
  function offer(pairs, chosen = address.get(key) ?? "") {
    const all = pairs.some(([value]) => value === chosen) ? pairs : [...pairs, [chosen, chosen]];
    // Filling it anew would close it under the user's hand.
    if (offered !== (offered = JSON.stringify(all)))
      fill(
        select,
        all.map(([value, text]) => el("option", { value }, text)),
      );
    select.value = chosen;
  }
  offer(choices);
  return Object.assign(node, { offer });
}

export const anyOf = (values, spell = String) => [
  ["", "any"],
  ...values.map((value) => [value, spell(value)]),
];

export function search(label, key, change, placeholder) {
  let timer;
  const input = el("input", {
    type: "search",
    value: address.get(key),
    maxlength: 8000,
    placeholder,
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(() => change({ [key]: input.value }), TYPING_MS);
    },
  });
  return el("label.field.wide", el("span", label), input);
}

export function day(label, key, change) {
  const input = el("input", {
    type: "date",
    value: address.get(key),
    min: "1970-01-01",
    max: "8999-12-30",
    // While a year is being typed, it is 0002 and then 0020.
    onchange: () => input.validity.valid && change({ [key]: input.value }),
  });
  return el("label.field", el("span", label), input);
}

export const dayControls = (change) => [day("From", "from", change), day("To", "to", change)];

/** The API's limits for those two days, which both count in full. */
export function days() {
  const to = address.get("to");
  const next = new Date(Date.parse(to) + 1000 * DAY);
  return { since: address.get("from"), until: Number.isNaN(+next) ? to : next.toISOString() };
}

export function toggle(label, key, change) {
  const box = el("input", {
    type: "checkbox",
    checked: address.flag(key),
    onchange: () => change({ [key]: box.checked }),
  });
  return Object.assign(el("label.toggle", box, label), { box });
}
