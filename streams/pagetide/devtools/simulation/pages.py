"""The resonance study's three kinds of page, each a function of time."""

from dataclasses import dataclass
from math import floor
from random import Random
from typing import Literal
from urllib.parse import urljoin

from pagetide.devtools.simulation import prose

PageKind = Literal["news", "deal", "shop"]

NEWS_ITEMS = 12
ADVERTISEMENT = "body > main > div:last-of-type"
TARGETS: dict[PageKind, str] = {"news": "#latest", "deal": "#deal", "shop": "#stores"}
BLOCK_PAGE = (
    "<!doctype html><title>Just a moment...</title><h1>Verify you are human</h1>"
    "<p>This check keeps the site safe. It takes a few seconds.</p>"
)

_NAMES: dict[PageKind, str] = {"news": "Courier", "deal": "Daily Deal", "shop": "Warehouse"}
_MENUS: dict[PageKind, tuple[str, ...]] = {
    "news": ("Home", "Local", "Business", "Sport", "Weather"),
    "deal": ("Today", "Past deals", "Community", "Account"),
    "shop": ("Departments", "Catalogue", "Stores", "Membership"),
}


@dataclass(frozen=True)
class SimulatedPage:
    """All its changing content turns over once in `period_s`, which is where its knot lies.

    With `noise` it has tokens in its markup, and all but a shop have an advertisement that is
    new at each fetch and has no markup to give it away.
    """

    url: str
    kind: PageKind
    period_s: float
    phase: float
    seed: str
    noise: bool = True

    @property
    def step_s(self) -> float:
        """The time between changes that matter."""
        return self.period_s / NEWS_ITEMS if self.kind == "news" else self.period_s

    def version(self, at: float) -> int:
        return floor(at / self.step_s + self.phase)

    def newest(self, version: int) -> str:
        """The headline, or the product, that a version brought."""
        draw = self._draw(version)
        return prose.headline(draw) if self.kind == "news" else prose.product(draw)

    def story(self, at: float) -> str:
        """Where a news page's first headline leads."""
        return urljoin(self.url, f"/story/{self.version(at)}")

    def html(self, at: float) -> str:
        name = f"{prose.town(self._draw('name'))} {_NAMES[self.kind]}"
        menu = "".join(
            f'<li><a href="/{n}">{item}</a></li>' for n, item in enumerate(_MENUS[self.kind])
        )
        main = {"news": self._news, "deal": self._deal, "shop": self._shop}[self.kind](
            self.version(at)
        )
        title, token = name, ""
        if self.kind == "deal":
            title = f"{self.newest(self.version(at))} | {name}"
        if self.noise:
            draw = self._draw(f"fetch {round(at)}")
            token = f'<meta name="csrf-token" content="{draw.getrandbits(96):024x}">'
            if self.kind != "shop":
                main += f"<div><p>{prose.advertisement(draw)}</p></div>"
        return (
            f'<!doctype html><html lang="en"><head><title>{title}</title>{token}</head><body>'
            f"<header><nav><ul>{menu}</ul></nav></header><main><h1>{name}</h1>{main}</main>"
            f"<footer><p>{name} is published as an example. Nothing on it is real.</p></footer>"
            "</body></html>"
        )

    def _draw(self, what: int | str) -> Random:
        return Random(f"{self.seed} {what}")

    def _news(self, version: int) -> str:
        numbers = range(version, version - NEWS_ITEMS, -1)
        items = "".join(f'<li><a href="/story/{n}">{self.newest(n)}</a></li>' for n in numbers)
        return f'<h2>Latest news</h2><ul id="latest">{items}</ul>'

    def _deal(self, version: int) -> str:
        draw = self._draw(f"details {version}")
        return (
            f'<section id="deal"><h2>{self.newest(version)}</h2><p>{prose.blurb(draw)}</p>'
            f'<p class="price">{prose.price(draw)}</p></section>'
            "<section><h2>How it works</h2><p>We sell one thing at a time, until the next takes "
            "its place. Delivery is free, and you may return it within thirty days.</p></section>"
        )

    def _shop(self, version: int) -> str:
        draw, fixed = self._draw(f"details {version}"), self._draw("stores")
        stores = "".join(
            f"<li>{prose.town(fixed)}: open {fixed.randrange(7, 10)} to 20, {days}</li>"
            for days in ("every day", "closed on Sundays", "weekdays only")
        )
        return (
            f'<section id="offers"><h2>On offer: {self.newest(version)}</h2>'
            f"<p>{prose.blurb(draw)}</p></section>"
            f'<section id="stores"><h2>Find a store</h2><ul>{stores}</ul>'
            "<p>Members may return anything at any store, with or without a receipt.</p></section>"
        )
