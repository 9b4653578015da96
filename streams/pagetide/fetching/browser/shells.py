"""What the engine will make of a body: a page, a shell for scripts to fill, or a login form."""

from typing import NamedTuple, Self

from xxhash import xxh3_64_intdigest

from pagetide.fetching.http import Response
from pagetide.fetching.sites import SiteOptions
from pagetide.judge.soft_errors import unwatchable
from pagetide.model.errors import BadInput
from pagetide.page.body import Body
from pagetide.page.layout import Layout
from pagetide.page.media import format_of
from pagetide.page.shells import own_texts

# Characters outside its menus. With no more, a page may be a shell with a heading.
_LITTLE = 80


class Reading(NamedTuple):
    """A page that `is_blank` has no content, and one that `is_slight` next to none, or only the
    data in its scripts. `digest` is of all that a reader sees."""

    is_blank: bool = False
    is_slight: bool = False
    is_gate: bool = False
    digest: int = 0

    @classmethod
    def of(cls, html: bytes, content_type: str | None) -> Self:
        """
        >>> Reading.of(b"<nav>Home</nav><h1>Jobs</h1><div id=app></div>", "text/html")[:2]
        (False, True)
        """
        try:
            layout = Layout(page := (body := Body(html, content_type)).snapshot)
        except BadInput:
            return cls()
        texts, wall = own_texts(layout), unwatchable(layout, body)
        is_slight = page.media != "html" or (texts is not None and len("".join(texts)) <= _LITTLE)
        digest = xxh3_64_intdigest("\0".join(page.keys).encode(errors="replace"))
        return cls(texts == [], is_slight, wall is not None and wall.sign == "gate", digest)


def is_html(response: Response) -> bool:
    """Whether it is a whole document that a browser would run scripts in."""
    if not (response.status == 200 and response.is_whole and response.body):
        return False
    return format_of(response.headers.get("Content-Type"), response.body) in ("html", "xhtml")


def needs_tab(response: Response, site: SiteOptions) -> bool:
    """A refusal may hold the form that the site's steps fill in."""
    return is_html(response) or (response.status in (401, 403) and bool(site.steps))
