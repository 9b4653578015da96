// Marks the elements that /since names. A mark is attributes alone, so nothing moves.
const STYLE = `:where([data-pagetide]) {
  background-color: var(--pagetide-tint, rgb(255 196 0 / 0.22));
  box-shadow: -3px 0 0 var(--pagetide-edge, #b97800);
}
@media (forced-colors: active) { :where([data-pagetide]) { outline: 2px dotted Highlight } }`;
const squeezed = (text) =>
  text
    .normalize("NFKC")
    .replace(/[\s\p{Cf}]/gu, "")
    .toLowerCase();

/** The page may differ from the one that was fetched, so the element must still have its text. */
function elementOf({ path, title, text }) {
  const wanted = [text, title].filter(Boolean).map((each) => squeezed(each.replace(/…$/, "")));
  const has = (element, words) =>
    squeezed(element.textContent).includes(words) ||
    squeezed(element.innerText ?? "").includes(words);
  const inPlace = document.querySelector(path);
  const alike = [...document.querySelectorAll(path.replace(/:nth-of-type\(\d+\)/g, ""))];
  for (const words of wanted) {
    if (inPlace && has(inPlace, words)) return inPlace;
    const found = alike.filter((element) => has(element, words));
    if (found.length === 1) return found[0];
  }
}

/** Gives the news that the page does not show, or not yet. */
function highlight(news, since, label) {
  const [marks, missing] = [[], []];
  for (const each of news.filter(({ at }) => Date.parse(at) > since)) {
    let element;
    try {
      element = elementOf(each);
    } catch {} // A path that was cut short is no selector.
    if (!element || element === document.body) missing.push(each);
    else marks.push({ element, op: each.op, at: new Date(each.at), text: each.text });
  }
  for (const { element, op } of marks) element.dataset.pagetide ||= op;
  const outermost = marks.filter(
    ({ element }) => !element.parentElement.closest("[data-pagetide]"),
  );
  for (const { element } of marks.filter((mark) => !outermost.includes(mark)))
    delete element.dataset.pagetide;
  for (const { element } of outermost) {
    // A screen reader that goes from link to link meets only those.
    for (const each of [element, element.querySelector("a[href]")]) {
      if (each && !each.hasAttribute("aria-description"))
        each.setAttribute("aria-description", label);
    }
  }
  if (!outermost.length) return missing;
  if (!highlight.sheet) {
    // Unlike a <style>, this needs no leave from a Content Security Policy.
    (highlight.sheet = new CSSStyleSheet()).replaceSync(STYLE);
    document.adoptedStyleSheets = [highlight.sheet, ...document.adoptedStyleSheets];
  }
  const detail = { since: new Date(since), marks: outermost };
  document.dispatchEvent(new CustomEvent("pagetide:highlight", { detail }));
  return missing;
}
