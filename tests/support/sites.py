"""A site whose pages share a banner that has no markup to give it away."""

from random import Random

from pagetide import Fetch
from pagetide.devtools.simulation.prose import blurb
from tests.support.pages import at, html

OLD, NEW = "Free delivery from 40 euros", "The shop is closed on Friday for stocktaking"
LAYOUTS = {
    "over main": "<div>{banner}</div><main>{own}</main>",
    "inside main": "<main><div><p>{banner}</p></div>{own}</main>",
    "flat": "<p>{banner}</p>{own}",
    "trailing": "{own}<div>{banner}</div>",
    "wrapped": "<div><div>{banner}</div><div>{own}</div></div>",
}


def site_fetch(page, hours, banner=OLD, extra="", layout="over main", suffix="Harbour"):
    text = "".join(f"<p>{blurb(Random(10 * page + n))}</p>" for n in range(3))
    own = f"<h1>Aisle {page}</h1>{text}{extra}"
    body = html(LAYOUTS[layout].format(banner=banner, own=own), f"Aisle {page} | {suffix}")
    return Fetch(f"https://{['www', 'shop'][page % 2]}.example.org/{page}", at(hours), body)


def banner_change(pages=30, layout="over main", apart_hours=0.0):
    """The banner changes at the fourth round, and page 7 has an edit of its own then."""
    for hour in range(6):
        for page in range(pages):
            fare = f"<p>A ticket costs {5 if (page == 7 and hour >= 3) else 4} euros.</p>"
            banner = NEW if hour >= 3 else OLD
            yield site_fetch(page, hour + page * apart_hours, banner, fare, layout)
