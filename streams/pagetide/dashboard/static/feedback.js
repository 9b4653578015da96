// Marking an element, a list or a field as noise or as mattering, and taking that back.
import { explain, post, server } from "./api.js";
import { action, card, foreign, refill, when } from "./parts.js";

const { el } = plain;
const ASKS = { noise: "This is noise", matters: "Always alert on this" };
const STATES = { noise: "Marked as noise", matters: "Marked to always alert" };
// A profile is at most 30 s behind.
const PATIENCE_MS = 45_000;
const LONGEST_TEXT = 200;

const textOf = (element) => element.after || element.before || "";
const isText = (shown, text) =>
  shown === text || (shown.endsWith("…") && text.startsWith(shown.slice(0, -1)));

function isOn(mark, element) {
  if (mark.list || element.list) return mark.list === element.list && mark.field === element.field;
  if (mark.element_id && element.element_id) return mark.element_id === element.element_id;
  // A path alone would also fit the item that has taken its place in a list.
  if (!mark.text && !textOf(element)) return element.op !== "added" && mark.path === element.path;
  return mark.text !== "" && isText(mark.text, textOf(element));
}

/** The feedback on one page. `update` takes its profile, which says what is in force. */
export function feedbackOn(url) {
  let marks = [];
  // By element and team: what was last sent from here, or failed to be.
  const sent = new Map();
  const painters = new Map();

  function paintAll() {
    for (const [node, paint] of painters)
      if (node.isConnected) paint();
      else painters.delete(node);
  }

  async function send(key, body, undone) {
    if (sent.get(key)?.isOnItsWay) return;
    const before = sent.get(key);
    sent.set(key, { ...before, isOnItsWay: true });
    try {
      const { given_at: givenAt } = await post("feedback", { url, ...body });
      const entry = { verdict: body.verdict, givenAt, undone };
      sent.set(key, entry);
      setTimeout(() => ((entry.isOverdue = true), paintAll()), PATIENCE_MS);
    } catch (error) {
      sent.set(key, { ...before, failure: `Not sent: ${explain(error)}` });
    }
    paintAll();
  }

  const isUndone = (mark) =>
    [...sent.values()].some(({ undone, isOverdue }) => undone === mark.given_at && !isOverdue);

  function stateOf(key, element, team) {
    const last = sent.get(key) ?? {};
    const standing = marks.filter((mark) => mark.team === team && !isUndone(mark));
    const own = marks.find((mark) => mark.given_at === last.givenAt);
    if (own) last.wasApplied = true;
    const mark = standing.includes(own) ? own : standing.findLast((each) => isOn(each, element));
    if (last.verdict in STATES && !last.wasApplied) {
      if (last.isOverdue) return { note: "It has not been applied. See the rejects.", mark };
      return { note: "Sent, and waiting to be applied.", waiting: last };
    }
    if (mark?.list && !element.list) return { mark, note: "That is for its whole list." };
    if (mark?.verdict === "noise" && element.item && element.op !== "changed")
      return { mark, note: "That is for this item alone. New items of its list still alert." };
    const absent = mark && !mark.is_present && "It is not on the page now.";
    return { mark, note: absent || (last.verdict === "withdrawn" && !mark && "Taken back.") };
  }

  /**
   * `element` may be a `list` with its `field` or null. With no `verdict` both are offered.
   * `caveat` is said once it is marked.
   */
  function control(element, verdict, team = null, caveat = null) {
    const { path, element_id: id, list } = element;
    // All that is known of it is a path, which now leads to another element.
    if (element.op === "removed" && !textOf(element)) return null;
    const key = JSON.stringify([list ? element : (id ?? [path, textOf(element)]), team]);
    const text = [...textOf(element)].slice(0, LONGEST_TEXT + 1).join("") || null;
    const identity = list ? { ...element, team } : { path, element_id: id, text, team };
    const whole = element.field ? `“${element.field}” of every item` : "This whole list";
    const node = el("div.teach.small", { role: "status" });
    let painted = null;
    function paint() {
      const { mark, waiting, note } = stateOf(key, element, team);
      const [given, failure] = [(mark ?? waiting)?.verdict, sent.get(key)?.failure];
      if (painted === (painted = JSON.stringify([given, mark?.given_at, note, failure]))) return;
      const undone = mark?.given_at ?? waiting?.givenAt;
      const offer = (words, sent, id) =>
        action(words, () => send(key, { ...identity, verdict: sent }, undone), null, key + id);
      const asks = list
        ? {
            noise: `${whole} is noise`,
            matters: `Always alert on ${whole.replace("This", "this")}`,
          }
        : ASKS;
      const offers = given
        ? offer("Undo", "withdrawn", 0)
        : (verdict ? [verdict] : ["noise", "matters"]).map((each, n) => offer(asks[each], each, n));
      refill(
        node,
        given && list && el("span", foreign(whole), ":"),
        given && el("strong", `${STATES[given]}${team ? ` for ${team}` : ""}.`),
        server.may("feedback") && offers,
        el("span.soft", [note, given && caveat].filter(Boolean).join(" ")),
        failure && el("span.problem", failure),
      );
    }
    paint();
    painters.set(node, paint);
    return node;
  }

  /** All that is in force, each with its undo. */
  function list() {
    const items = el("ol.marks");
    const node = card("Feedback", null, items);
    function item(mark) {
      const { path, element_id: id, team, given_at: givenAt, is_present: isPresent } = mark;
      const body = { path, element_id: id, team, text: isPresent ? null : mark.text || null };
      const named = mark.list ? { list: mark.list, field: mark.field, team } : body;
      const undo = () => send(givenAt, { ...named, verdict: "withdrawn" }, givenAt);
      const about = [team && `for ${team}`, mark.scope === "site" && "on the whole site"];
      return el(
        "li",
        el("div.clamped", foreign(mark.text || path)),
        el(
          "div.teach.small",
          el("span.soft", [STATES[mark.verdict], ...about].filter(Boolean).join(" "), ", "),
          el("span.soft", when(givenAt), !isPresent && ", not on the page now"),
          server.may("feedback") && action("Undo", undo, null, givenAt),
          el("span.problem", sent.get(givenAt)?.failure),
        ),
      );
    }
    function paint() {
      const standing = marks.filter((mark) => !isUndone(mark));
      node.hidden = !standing.length;
      refill(items, standing.map(item));
    }
    paint();
    painters.set(node, paint);
    return node;
  }

  function update(profile) {
    marks = profile?.feedback ?? [];
    paintAll();
  }
  return { control, list, update };
}
