"""The fetches that benchmarks run on: the first few of each page in a folder, or simulated ones."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from pagetide.devtools.simulation import prose
from pagetide.devtools.simulation.pages import PageKind, SimulatedPage
from pagetide.model.events import Fetch
from pagetide.model.times import DAY, HOUR, to_datetime
from pagetide.sources.inputs import open_inputs
from pagetide.sources.reading import ReadOptions

FETCHES_OF_A_PAGE = 30
_START = 1_767_571_200


def read_sample(folder: Path | None) -> list[Fetch]:
    """In time order."""
    if folder is None:
        return list(_simulated())
    seen: Counter[str] = Counter()
    sample = []
    with open_inputs([str(folder)], ReadOptions()) as inputs:
        for event, _, _ in inputs.events(lambda url: seen[url] < FETCHES_OF_A_PAGE):
            if isinstance(event, Fetch):
                seen[event.url] += 1
                sample.append(event)
    return sample


def _simulated() -> Iterator[Fetch]:
    """Simulated pages in the scripts, menus and small print that make up most of a real one."""
    kinds: tuple[PageKind, ...] = ("news", "deal", "shop", "shop")
    pages = [
        SimulatedPage(f"https://{k}.example/{n}", k, DAY, 0, str(n))
        for n, k in enumerate(kinds * 4)
    ]
    frames = [_frame(Random(number)) for number in range(len(pages))]
    for hour in range(FETCHES_OF_A_PAGE):
        at = _START + hour * HOUR
        for page, frame in zip(pages, frames, strict=True):
            body = page.html(at).replace("</main>", f"</main>{frame}")
            yield Fetch(page.url, to_datetime(at), body, content_type="text/html; charset=utf-8")


def _frame(random: Random) -> str:
    links = "".join(
        f'<li class="menu-item"><a href="/town/{n}"><span>{prose.town(random)}</span></a></li>\n'
        for n in range(random.randrange(100, 300))
    )
    paragraphs = "".join(
        f'<div class="row"><p>{prose.blurb(random)} {prose.blurb(random)}</p></div>\n'
        for _ in range(random.randrange(50, 250))
    )
    data = random.randbytes(random.randrange(20_000, 120_000)).hex()
    return f'<aside>{paragraphs}</aside><nav><ul>{links}</ul></nav><script>d="{data}"</script>'
