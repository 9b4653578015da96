"""The demo's news page as a returning visitor sees it. It is one file, with the marking code of
beacon.js and the news that /since would give."""

from pathlib import Path

import msgspec

from pagetide.collecting.app import scripts
from pagetide.model.events import Fetch
from pagetide.model.profiles import Outline
from pagetide.model.times import HOUR

_HOURS = (0, 3, 8, 24)
_USUAL_HOURS = 8
_STYLE = """body { font: 17px/1.6 system-ui; max-width: 44em; margin: 0 auto; padding: 0 1em }
nav ul { display: flex; flex-wrap: wrap; gap: 1em; padding: 0; list-style: none }
#latest li { padding: 0 .4em } aside { padding: .6em 1em; background: #eef1f5 }"""


def write_highlight_page(folder: Path, fetch: Fetch) -> Path:
    """`fetch` is the page's last good one, and `folder` has its outline."""
    with (folder / "outlines.jsonl").open("rb") as lines:
        outlines = map(msgspec.json.Decoder(Outline).decode, lines)
        news = next(outline.news for outline in outlines if outline.url == fetch.url)
    told = msgspec.json.encode(news or []).decode().replace("<", "\\u003c")
    choices = " · ".join(f'<a href="?hours={hours}">{hours} hours ago</a>' for hours in _HOURS)
    script = f"""{scripts("highlight.js")}
const hours = new URLSearchParams(location.search).get("hours") ?? {_USUAL_HOURS};
const since = {fetch.fetched_at.timestamp() * 1000} - hours * {HOUR * 1000};
document.querySelector("aside b").textContent = hours;
highlight({told}, since, "New since your last visit");"""
    intro = (
        "<aside>Marked is what came since your last visit, <b></b> hours ago. The advertisement "
        f"at the end is new too, and is not marked.<br>Last visit: {choices}</aside>"
    )
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    page = str(fetch.body).replace("<head>", f"<head>{head}<style>{_STYLE}</style>")
    page = page.replace("<body>", f"<body>{intro}").replace("</body>", f"<script>{script}</script>")
    (path := folder / "highlight.html").write_text(page, "utf-8")
    return path
