"""How well resonance agrees with what people click. Only parts with links can be compared."""

from statistics import fmean

from msgspec import Struct

from pagetide.audience.resonance import RESONANT
from pagetide.model.profiles import LinkedPart, Profile

_MOST_NAMED = 10


class ClickedPage(Struct):
    """Of its parts with links. `chance` is that of picking one of the most resonant blindly, and
    null where all are equally so."""

    url: str
    clicks: int
    most_clicked: LinkedPart
    most_resonant: LinkedPart
    resonant_click_share: float
    chance: float | None

    @property
    def agrees(self) -> bool:
        return self.most_clicked.resonance == self.most_resonant.resonance


class ClickAgreement(Struct):
    """Over the `pages` that have both resonance and enough clicks.

    `resonant_click_share` is the mean share of a page's clicks that goes to resonant parts. Of the
    `compared` pages, whose parts differ in resonance, `agreement` is the share on which the most
    clicked part is the most resonant, and `chance` what guessing would give.
    """

    pages: int
    clicks: int
    resonant_click_share: float
    compared: int
    agreement: float | None
    chance: float | None
    disagreements: list[ClickedPage]


def clicked_page(profile: Profile) -> ClickedPage | None:
    parts = profile.clicks.parts
    if not parts or parts[0].resonance is None or not parts[0].click_share:
        return None
    best = max(parts, key=lambda part: part.resonance or 0)
    tied = sum(part.resonance == best.resonance for part in parts)
    resonant = sum(part.click_share for part in parts if (part.resonance or 0) >= RESONANT)
    chance = tied / len(parts) if tied < len(parts) else None
    return ClickedPage(profile.url, profile.clicks.count, parts[0], best, min(resonant, 1), chance)


def click_agreement(pages: list[ClickedPage]) -> ClickAgreement | None:
    if not pages:
        return None
    compared = [page for page in pages if page.chance is not None]
    apart = sorted((page for page in compared if not page.agrees), key=lambda page: -page.clicks)
    return ClickAgreement(
        len(pages),
        sum(page.clicks for page in pages),
        fmean(page.resonant_click_share for page in pages),
        len(compared),
        fmean(page.agrees for page in compared) if compared else None,
        fmean(page.chance or 0 for page in compared) if compared else None,
        apart[:_MOST_NAMED],
    )
