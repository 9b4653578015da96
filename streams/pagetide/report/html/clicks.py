"""The part on clicks."""

from pagetide.audience.clicks import LEAST_CLICKS
from pagetide.describe.markup import Html, join, tag
from pagetide.model.profiles import LinkedPart
from pagetide.page.text import clip
from pagetide.report.clicks import ClickAgreement
from pagetide.report.html.markup import counted, exhibit, no_data, note, percent, rests_on, table

_LONGEST_TEXT = 60


def clicks(figures: ClickAgreement | None) -> Html:
    needs = f"revisited pages with {LEAST_CLICKS} clicks, so give it visits with their referrers"
    content = _agreement(figures) if figures else no_data(needs)
    return exhibit("Your referrers", "Do people click what resonates?", content)


def _agreement(figures: ClickAgreement) -> Html:
    compared = f"Of {counted(figures.compared, 'page')} whose parts differ in resonance"
    rows = [
        ("Clicks that go to a resonant part", percent(figures.resonant_click_share)),
        (f"{compared}: the most clicked part is the most resonant", percent(figures.agreement)),
        ("The same by guessing", percent(figures.chance)),
    ]
    apart = [
        (page.url, f"{page.clicks:,}", _part(page.most_clicked), _part(page.most_resonant))
        for page in figures.disagreements
    ]
    head = "Where they disagree", "Clicks", "Most clicked", "Most resonant"
    return join(
        tag("div.beside", table(["", "Yours"], ((name, tag("strong", n)) for name, n in rows))),
        tag("div.worded", table(head, apart)) if apart else "",
        note(
            "A part is a list or a block, and resonant from 0.5. Only parts with links to their "
            "own site are compared: people may come to read what they never click."
        ),
        rests_on(figures.pages, f", with {counted(figures.clicks, 'click')}"),
    )


def _part(part: LinkedPart) -> Html:
    figures = f"{part.click_share:.0%} of clicks, resonance {part.resonance or 0:.2f}"
    return join(tag("bdi", clip(part.text, _LONGEST_TEXT)), tag("div.soft.small", figures))
