// Writes a frame down as the HTML that a reader sees: shadow trees and frames in their places,
// generated text as text, and what is not shown marked `hidden`. Each element that is shown has
// its box, in the attribute that `boxName` names.
({ boxName, mostCharacters }) => {
  const KEY = Symbol.for("pagetide");
  const words = (text) => new Set(text.split(" "));
  const VOID = words("area base br col embed hr img input link meta source track wbr");
  const LEFT_OUT = words("script style template noscript noembed noframes title");
  const RENAMED = { xmp: "pre", plaintext: "pre", frameset: "div", frame: "iframe" };
  const DATA = 'script[type="application/ld+json" i]';
  const POP_UP = "dialog,[role$=dialog],[role=menu],[role=listbox],[role=tooltip],.modal";
  const APART = "nav,body>header,footer,[role=navigation],[role=banner],[role=contentinfo]";
  const SPINNER =
    "[aria-busy=true],progress:indeterminate,[role=progressbar]:not([aria-valuenow])," +
    "[class*=spinner i],[class*=skeleton i]";
  const LOADING = /^\W*(loading|please wait|chargement|cargando|wird geladen)\b[^.]{0,20}[.…\s]*$/i;
  const BOX = new RegExp(` ${boxName}="(-?\\d+) (-?\\d+) `, "g");
  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const EVERYWHERE = { left: -1e9, top: -1e9, right: 1e9, bottom: 1e9 };
  // Characters. A shorter text beside a button is a badge, and no answer that the button opens.
  const LEAST_ANSWER = 60;

  const parts = [];
  let [size, text, lines, spinners] = [0, 0, 0, 0];
  const escaped = (value) => value.replace(/[&<>"]/g, (sign) => ESCAPES[sign]);
  function write(part) {
    if ((size += part.length) > mostCharacters) throw new RangeError("too large");
    parts.push(part);
  }
  function count(value) {
    for (let n = 0; n < value.length; n++) text = (Math.imul(text, 31) + value.charCodeAt(n)) | 0;
    if (value.length < 60 && LOADING.test(value)) spinners++;
  }

  function childrenOf(element) {
    const root = element.shadowRoot ?? window[KEY]?.roots.get(element);
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length ? assigned : (root ?? element).childNodes;
  }

  function isHidden(element, style, rect, parent) {
    if (style.display === "none") return true;
    if (style.visibility !== "visible" && parent.visibility === "visible") {
      const shows = (inner) => getComputedStyle(inner).visibility === "visible";
      if (![...element.querySelectorAll("*")].some(shows)) return true;
    }
    if (style.contentVisibility === "hidden") return true;
    // Far down, it most likely waits to fade in when it is scrolled to.
    if (style.opacity === "0" && !element.matches("input,select,img")) {
      const moves = style.transitionDuration !== "0s" || style.transform !== "none";
      if (!(moves && rect.top >= innerHeight)) return true;
    }
    const isShut =
      (!rect.height && style.overflowY !== "visible") ||
      (!rect.width && style.overflowX !== "visible");
    if (isShut && !/^(inline|contents)$/.test(style.display) && element.checkVisibility())
      return !element.matches("body,img,svg *");
    return element.matches("iframe,object") && rect.width * rect.height <= 1;
  }

  const targets = new Map();
  function targetsIn(root) {
    if (targets.has(root)) return targets.get(root);
    const found = [];
    const controls = "[aria-controls],[data-target],[data-bs-target],[data-toggle],[data-bs-toggle]";
    for (const control of root.querySelectorAll(controls)) {
      if (control.matches("[aria-haspopup]:not([aria-haspopup=false])")) continue;
      const named = (name) => control.getAttribute(name);
      found.push(...(named("aria-controls") ?? "").split(" ").map((id) => root.getElementById(id)));
      try {
        const selector = named("data-bs-target") ?? named("data-target") ?? named("href");
        found.push(...(selector ? root.querySelectorAll(selector) : []));
      } catch {} // it is no selector
    }
    return targets.set(root, found.filter((each) => each && !each.matches(POP_UP))).get(root);
  }

  function isAnswer(element) {
    const question = element.previousElementSibling;
    if (!question || question.matches("a[href]:not([href^='#'])")) return false;
    const opens = question.matches("button") || getComputedStyle(question).cursor === "pointer";
    return opens && element.textContent.trim().length >= LEAST_ANSWER;
  }

  /** Whether a control opens it. The reader knows the plain cases, and these need the styles. */
  function isFolded(element) {
    const [root, own] = [element.getRootNode(), element.textContent.trim()];
    if (!own || element.matches(POP_UP) || element.closest(APART)) return false;
    const isIt = (target) => element.contains(target) && target.textContent.trim() === own;
    if (targetsIn(root).some(isIt)) return true;
    if (!isAnswer(element) || !element.classList.length) return false;
    const alike = [...root.querySelectorAll(`.${CSS.escape(element.classList[0])}`)];
    return new Set(alike.filter(isAnswer).map((each) => each.textContent)).size > 1;
  }

  function generated(element, side) {
    const style = getComputedStyle(element, side);
    if (!style.content.includes('"') || style.display === "none") return "";
    if (style.opacity === "0" || style.visibility !== getComputedStyle(element).visibility) return "";
    const quoted = /(?:url|counters?|image-set)\((?:"(?:[^"\\]|\\.)*"|[^)])*\)|"((?:[^"\\]|\\.)*)"|\/.*/g;
    const value = [...style.content.matchAll(quoted)]
      .map((match) => match[1] ?? "")
      .join("")
      .replace(/\\([0-9a-f]{1,6}) ?|\\(.)/gi, (_, code, sign) => sign ?? (code === "a" ? " " : ""))
      .replace(/\p{Co}/gu, "");
    // Bullets, arrows and quotation marks say nothing.
    if (!/[\p{L}\p{N}\p{Sc}✓✔✗✘]/u.test(value)) return "";
    return /^\p{Sc}$/u.test(value) ? value : ` ${value} `;
  }

  function attributesOf(element) {
    let written = "";
    for (const { name, value } of element.attributes) {
      if (!/^[a-z_:][\w:.-]*$/i.test(name) || name === boxName) continue;
      if (/^(hidden|style|srcdoc|nonce|on\w+)$/.test(name)) continue;
      // What a step has typed may be a secret.
      if (name === "value" && element.matches("input:not([type=submit],[type=button])")) continue;
      written += ` ${name}="${value.startsWith("blob:") ? "blob:" : escaped(value)}"`;
    }
    return written;
  }

  const within = (a, b) => ({
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  });

  function boxOf({ left, top, right, bottom }) {
    if (right - left < 2 || bottom - top < 2) return "";
    const box = [left + scrollX, top + scrollY, right - left, bottom - top];
    return ` ${boxName}="${box.map(Math.round).join(" ")}"`;
  }

  function writeFrame(element, inner, rect, attributes) {
    const [x, y] = [rect.left + scrollX + element.clientLeft, rect.top + scrollY + element.clientTop];
    const moved = (_, left, top) => ` ${boxName}="${Math.round(+left + x)} ${Math.round(+top + y)} `;
    write(`<div${attributes}>${inner.body.replace(BOX, moved)}</div>`);
    count(String(inner.text));
    [lines, spinners] = [lines + inner.lines, spinners + inner.spinners];
  }

  /** `around` has the parent's `style`, the `clip` that it is seen within, and its `state`. */
  function writeElement(element, around) {
    const name = element.localName.toLowerCase();
    if (element.matches(DATA)) return write(dataOf(element));
    if (LEFT_OUT.has(name) || (name === "link" && !element.hasAttribute("itemprop"))) return;
    const tag = RENAMED[name] ?? (/^[a-z][\w:.-]*$/.test(name) ? name : "span");
    if (tag === "meta" || tag === "link") return write(`<${tag}${attributesOf(element)}>`);

    const [style, rect] = [getComputedStyle(element), element.getBoundingClientRect()];
    const isUnseen = !/^(source|track|area)$/.test(tag) && isHidden(element, style, rect, around.style);
    const isOpened = isUnseen && isFolded(element);
    const own = isOpened ? "folded" : isUnseen ? "hidden" : around.state;
    const state = around.state === "hidden" ? "hidden" : own;
    let clip = /fixed|absolute/.test(style.position) ? EVERYWHERE : around.clip;
    const isDrawn = state === "shown" && element.checkVisibility();
    let attributes = attributesOf(element) + (isDrawn ? boxOf(within(rect, clip)) : "");
    if (isUnseen && !isOpened) attributes += " hidden";
    if (style.textDecorationLine.includes("line-through"))
      attributes += ' style="text-decoration:line-through"';
    if (isDrawn && rect.height && element.matches(SPINNER)) spinners++;
    if (style.overflow !== "visible" && tag !== "body") clip = within(rect, clip);

    if (tag === "iframe" && element[KEY] && state !== "hidden")
      return writeFrame(element, element[KEY], rect, attributes);
    if (VOID.has(tag)) return write(`<${tag}${attributes}>`);
    // The reader goes by tags, and would run the words of two such boxes together.
    const gap = /^(inline|contents|none)$/.test(style.display) ? "" : " ";
    const isOwnBlock = tag.includes("-") && /^(block|flex|grid)$/.test(style.display);
    const edges = tag === "body" ? ["", ""] : [`${gap}<${tag}${attributes}>`, `</${tag}>${gap}`];
    write(edges[0] + (isOwnBlock ? "<div>" : ""));
    if (tag !== "iframe") writeChildren(element, { style, clip, state });
    write((isOwnBlock ? "</div>" : "") + edges[1]);
  }

  function writeChildren(element, around) {
    // Something inside it is visible, and so it was not marked itself.
    const isBlanked = around.state === "shown" && around.style.visibility !== "visible";
    let hasText = false;
    function writeText(value) {
      if (isBlanked || !value) return;
      write(escaped(value));
      if (around.state === "hidden" || !value.trim()) return;
      hasText = true;
      count(value);
    }
    writeText(generated(element, "::before"));
    for (const node of childrenOf(element)) {
      if (node.nodeType === Node.TEXT_NODE) writeText(node.data);
      else if (node.nodeType === Node.ELEMENT_NODE) writeElement(node, around);
    }
    writeText(generated(element, "::after"));
    lines += hasText;
  }

  const dataOf = (script) =>
    `<script type="application/ld+json">${script.text.replaceAll("<", "\\u003c")}</script>`;

  for (const animation of document.getAnimations()) {
    if (animation.effect?.getComputedTiming().endTime < Infinity && animation.playbackRate)
      animation.finish();
  }
  const declared = [...(document.head?.querySelectorAll(`meta,base,${DATA}`) ?? [])]
    .filter((each) => !each.matches("[charset],[http-equiv]"))
    .map((each) => (each.matches(DATA) ? dataOf(each) : `<${each.localName}${attributesOf(each)}>`));
  const head = `<title>${escaped(String(document.title))}</title>${declared.join("")}`;
  const top = { style: { visibility: "visible" }, clip: EVERYWHERE, state: "shown" };
  // Many a page hides all of itself until it is ready.
  const isVeiled = !document.body?.checkVisibility({ opacityProperty: true });
  try {
    if (!isVeiled) writeElement(document.body, top);
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
  return {
    head: head.toWellFormed(),
    body: parts.join("").toWellFormed(),
    roots: [document.documentElement, document.body].map((each) =>
      each ? attributesOf(each).toWellFormed() : "",
    ),
    height: Math.round(document.scrollingElement?.scrollHeight ?? 0),
    text,
    lines,
    spinners,
  };
};
