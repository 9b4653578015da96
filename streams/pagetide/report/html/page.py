"""The report as one file that asks the network for nothing."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from pagetide.describe.markup import Html, join, tag
from pagetide.report.html.clicks import clicks
from pagetide.report.html.documents import document_change
from pagetide.report.html.markup import counted, note, paper, percent
from pagetide.report.html.resonance import resonance
from pagetide.report.html.visibility import visible_change
from pagetide.report.study import Coverage, Study

_SHARED = Path(__file__).parents[2] / "static"
_STYLES = (_SHARED / "base.css", Path(__file__).with_name("report.css"))
_SCRIPTS = (
    _SHARED / "vendor" / "chart.umd.min.js",
    _SHARED / "plain.js",
    _SHARED / "charts.js",
    Path(__file__).with_name("report.js"),
)


def report_html(study: Study) -> str:
    parts = {
        "document-change": (
            "Document change",
            "After Lim, Wang, Padmanabhan, Vitter and Agarwal, “Characterizing Web Document "
            "Change”, who found that most changes are small and clustered.",
            document_change(study.document_change, study.coverage.pages),
        ),
        "visible-change": (
            "Visible change",
            "After a study of about 50,000 Korean pages, which asked how many changes a reader "
            "never sees, and whether the title gives the others away.",
            visible_change(study.visible_change),
        ),
        "resonance": (
            "Resonance",
            "After a study of 40,817 pages, fetched hourly, and the revisits of 2.3 million "
            "people. A page’s knot is the time after which its changing content has turned over.",
            resonance(study.resonance),
        ),
        "clicks": (
            "Clicks",
            "Resonance compares two rates, and is no proof of interest. This checks it against "
            "the links that people follow.",
            clicks(study.clicks),
        ),
    }
    header = tag(
        "header",
        tag("p.source", "pagetide report · ", study.coverage.source),
        tag("h1", "How your pages change, and who comes back"),
        _coverage(study.coverage),
        tag("nav.headlines", *(_headline(key, *line) for key, line in _headlines(study).items())),
    )
    sections = (
        tag("section.part", tag("h2", title), tag("p.soft", lead), content, id=key)
        for key, (title, lead, content) in parts.items()
    )
    style = "\n".join(path.read_text("utf-8") for path in _STYLES)
    scripts = [path.read_text("utf-8") for path in _SCRIPTS]
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; base-uri 'none'; form-action 'none'; "
        f"script-src {' '.join(map(_digest, scripts))}"
    )
    head = join(
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{policy}">'),
        tag("title", f"pagetide report: {study.coverage.source}"),
        tag("style", Html(style)),
    )
    body = join(tag("main", header, *sections), *(tag("script", Html(s)) for s in scripts))
    return f"<!doctype html>\n{tag('html', tag('head', head), tag('body', body), lang='en')}\n"


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _coverage(coverage: Coverage) -> Html:
    first, last = coverage.first_fetch_at, coverage.last_fetch_at
    text = (
        f"Three studies of the web, repeated on {counted(coverage.pages, 'page')}, "
        f"{counted(coverage.fetches, 'fetch')} and {counted(coverage.visits, 'visit')}"
    )
    text += f", from {first:%Y-%m-%d} to {last:%Y-%m-%d}." if first and last else "."
    lost = f"{counted(coverage.unreadable, 'record')} could not be read and had no part in this."
    return join(tag("p.lead", text), note(lost) if coverage.unreadable else "")


def _headlines(study: Study) -> dict[str, tuple[float | None, int, str, str]]:
    distance, peaks = study.document_change.distance, study.resonance.peaks
    pairs = study.visible_change.yours.pairs
    changed = pairs.invisible + pairs.visible if pairs else 0
    return {
        "document-change": (
            distance.share_under(0.2) if distance else None,
            study.document_change.pages,
            "Changes that alter under a fifth of the words",
            "over 90%",
        ),
        "visible-change": (
            pairs.invisible / changed if pairs and changed else None,
            study.visible_change.pages.pairs,
            "Changes of the bytes that no reader sees",
            "4.5%",
        ),
        "resonance": (
            peaks.yours.after if peaks else None,
            peaks.pages if peaks else 0,
            "Pages whose revisits peak after their knot, the time in which their changing content "
            "turns over",
            "72%",
        ),
    }


def _headline(key: str, share: float | None, pages: int, what: str, theirs: str) -> Html:
    return tag(
        "a.card",
        tag("span.source", key.replace("-", " ")),
        tag("span", what),
        tag("strong", "No data" if share is None else percent(share)),
        "" if share is None else tag("span.soft.small", f"On {counted(pages, 'page')}"),
        paper(f"Paper: {theirs}"),
        href=f"#{key}",
    )
