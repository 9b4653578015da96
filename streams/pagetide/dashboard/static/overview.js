// The inbox, all pages, and rejects by reason.
import { inbox } from "./inbox.js";
import { pages } from "./pages.js";
import { rejects } from "./rejects.js";

const { el, fill } = plain;

export async function overview(main) {
  const [first, ...rest] = [inbox(), pages(), rejects()];
  const refresh = () => Promise.all([first, ...rest].map((part) => part.load()));
  await refresh();
  fill(
    main,
    el("h1.unseen", "Overview"),
    el(
      "div.columns.home",
      first.node,
      el(
        "div",
        rest.map((part) => part.node),
      ),
    ),
  );
  return refresh;
}
