// A page's watch: its state, its settings and its own rules.
import { explain, get, post } from "./api.js";
import { loader } from "./loading.js";
import { action, badge, bare, foreign, pageLink, refill, when } from "./parts.js";

const { el, fill, duration } = plain;
const lines = (value) => value.split("\n").filter((line) => line.trim());
const SELECTORS = "CSS, JSONPath or XPath; one on a line";
// For each setting: its label, a hint, and the sign that parts a list's values.
const FIELDS = {
  name: ["Name", "By default the page’s title"],
  tags: ["Tags", "legal, prices", ", "],
  every: ["Interval", "Such as 15m, 6h or 2d"],
  only: ["Watch only", SELECTORS, "\n"],
  ignore: ["Ignore", SELECTORS, "\n"],
  crawl: ["Also watch linked pages", "Such as /guidance/*", "\n"],
};
const RENDER = { "": "as for all pages", always: "always", never: "never", auto: "if it is blank" };

/** `change` sends some settings, and gives whether they were taken. */
function settingsForm({ settings }, change) {
  const inputs = {};
  const shown = (key) => [settings[key] ?? []].flat().join(FIELDS[key]?.[2]);
  const field = (key, label, input) => el("label.field", el("span", label), (inputs[key] = input));
  const fields = Object.entries(FIELDS).map(([key, [label, placeholder, sign]]) => {
    const options = { placeholder, autocapitalize: "off", spellcheck: "false" };
    const input =
      sign === "\n"
        ? el("textarea", { ...options, rows: 1 })
        : el("input", { ...options, type: "text" });
    return field(key, label, input);
  });
  const choices = Object.entries(RENDER).map(([value, text]) => el("option", { value }, text));
  fields.push(field("render", "Use a browser", el("select", choices)));
  for (const [key, input] of Object.entries(inputs)) input.value = shown(key);

  function save(event) {
    event.preventDefault();
    const edited = Object.entries(inputs).filter(([key, { value }]) => value !== shown(key));
    const valueOf = (key, text) => (FIELDS[key]?.[2] === "\n" ? lines(text) : text.trim() || null);
    change(
      Object.fromEntries(edited.map(([key, { value }]) => [key, valueOf(key, value)])),
      "Saved.",
    );
  }
  return el(
    "form.settings",
    { onsubmit: save },
    fields,
    el("div", el("button", { "data-key": "save" }, "Save")),
  );
}

/** `onchange` is told when the watch has changed. */
export function watchPanel(url, onchange) {
  const [state, tools, form, rules] = [
    el("p.small"),
    el("div.controls"),
    el("div"),
    el("ul.rules.small"),
  ];
  const [said, settings] = [
    el("p.small", { role: "status" }),
    el("details", el("summary", "Settings"), form),
  ];
  let [watch, isAsking, drawn] = [null, false, null];

  async function send(route, body, done) {
    try {
      await post(route, { url, ...body });
      fill(said, done);
    } catch (error) {
      fill(said, el("span.problem", explain(error)));
      return false;
    }
    isAsking = false;
    await load();
    onchange();
    return true;
  }
  const change = (given, done) => send("watch", given, done);

  function ask(isOn) {
    isAsking = isOn;
    fill(said, isOn && "Deleting erases its alerts, versions and pictures. Any archive stays.");
    drawTools();
  }
  function drawTools() {
    const isPaused = watch.settings.paused;
    if (!watch.watched)
      refill(
        tools,
        action("Watch this page", () => change({}), null, "watch"),
      );
    else if (isAsking)
      refill(
        tools,
        action("Cancel", () => ask(false), null, "watch"),
        action("Stop watching", () =>
          send("unwatch", {}, "It is no longer fetched. Its history stays."),
        ),
        action("Delete it and its history", erase, "danger"),
      );
    else
      refill(
        tools,
        action("Check now", () => send("check", {}, "It is being fetched.")),
        action(isPaused ? "Resume" : "Pause", () => change({ paused: !isPaused }), null, "pause"),
        action("Delete…", () => ask(true), null, "watch"),
      );
  }
  const erase = async () => (await send("unwatch", { forget: true })) && location.replace("pages");

  function ruleLine(rule) {
    const others = watch.settings.rule.filter((each) => each !== rule);
    const remove = () => change({ rule: others }, "The rule is removed.");
    return el(
      "li",
      "Rule ",
      el("strong", foreign(rule.name)),
      " ",
      action("Remove", remove, "quiet", rule.name),
    );
  }

  function show(answer) {
    const { watched, every_s: every, next_fetch_at: next, found_by: root } = (watch = answer);
    const pace = `Checked ${answer.settings.every ? "" : "at least "}every ${every && duration(every)}`;
    fill(
      state,
      !watched && badge("not watched", "muted"),
      watched &&
        (every ? [pace, next && [", next at ", when(next)], ". "] : badge("paused", "muted")),
      root && ["Found through ", pageLink(root, bare(root)), "."],
    );
    drawTools();
    settings.hidden = !watched;
    refill(rules, answer.settings.rule?.map(ruleLine));
    // What is being typed must stay while the page is fetched.
    if (
      drawn !==
      (drawn = JSON.stringify([
        Object.keys(FIELDS).map((key) => answer.settings[key]),
        answer.settings.render,
      ]))
    )
      refill(form, settingsForm(answer, change));
  }
  const { problem, load } = loader({ ask: () => get("watched", { url }), show });
  const node = el(
    "section.card.watch",
    { "aria-label": "Watch" },
    el("div.top-line", state, tools),
    said,
    problem,
    rules,
    settings,
  );
  return { node, load, settings: () => watch?.settings ?? {} };
}
