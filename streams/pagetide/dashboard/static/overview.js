// The two first screens: the inbox, and all pages with the rejects.
import { addForm } from "./adding.js";
import { server } from "./api.js";
import { inbox } from "./inbox.js";
import { pages } from "./pages.js";
import { rejects } from "./rejects.js";

const { el, fill } = plain;

async function screen(main, title, parts) {
  const refresh = () => Promise.all(parts.map((part) => part.load()));
  await refresh();
  document.title = `${title} · pagetide`;
  const form = server.may("pages") && addForm(refresh);
  fill(
    main,
    el("h1.unseen", title),
    form,
    parts.map((part) => part.node),
  );
  return refresh;
}

export function inboxView(main) {
  main.classList.add("narrow");
  return screen(main, "Inbox", [inbox()]);
}

export const pagesView = (main) => screen(main, "Pages", [pages(), rejects()]);
