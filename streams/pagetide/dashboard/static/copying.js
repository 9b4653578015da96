// Copying selectors and rules.
const { el } = plain;

/** `text` shows what was copied, and `said` how that went. */
export function copier() {
  const [text, said] = [
    el("textarea", {
      readonly: true,
      hidden: true,
      rows: 7,
      wrap: "off",
      "aria-label": "What was copied",
    }),
    el("span.soft.small", { role: "status" }),
  ];
  async function copy(value) {
    [text.value, text.hidden] = [value, false];
    try {
      await navigator.clipboard.writeText(value);
      said.textContent = "Copied.";
    } catch {
      // Browsers give the clipboard only to localhost and HTTPS.
      text.select();
      said.textContent = "Selected below: copy it with the keyboard.";
    }
  }
  return { text, said, copy };
}

/** For all that the resonance view keeps. */
export function copying() {
  const { text, said, copy } = copier();
  let copies = {};
  const button = (label, key) =>
    el("button", { type: "button", onclick: () => copy(copies[key]) }, label);
  const [selectors, rule] = [
    button("Copy as selectors", "selectors"),
    button("Copy as a rule", "rule"),
  ];
  function offer(selection) {
    const next = {
      selectors: selection.selectors.join(selection.rule ? ",\n" : "\n"),
      rule: selection.rule,
    };
    if (next.selectors === copies.selectors && next.rule === copies.rule) return;
    copies = next;
    [selectors.disabled, rule.disabled, text.hidden] = [!copies.selectors, !copies.rule, true];
    said.textContent =
      copies.selectors && !copies.rule ? "A rule can be copied for HTML only." : "";
  }
  return { node: el("div.copying", el("div.controls", selectors, rule, said), text), offer };
}
