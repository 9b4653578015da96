"""Screenshots of rendered pages."""

from datetime import datetime

from pagetide.dashboard import parameters, shapes
from pagetide.dashboard.queries.base import NotFound, Queries, seconds
from pagetide.dashboard.queries.inbox import InboxQueries
from pagetide.dashboard.queries.pages import PageQueries
from pagetide.model.times import to_datetime
from pagetide.pictures.boxes import Boxes
from pagetide.pictures.store import Pictures

# Looking for a block by its text reads the whole page.
_MOST_SEARCHES = 100
_ROUNDING_S = 0.001


class PictureQueries(Queries):
    def picture(self, query: parameters.PictureQuery) -> shapes.Jpeg:
        """The page before and after an alert's change, with the changed elements marked."""
        alerts = InboxQueries(self._db, self._status, self._actions)
        alert, pictures = alerts.alert(parameters.IdQuery(id=query.alert)), self._pictures()
        from pagetide.pictures.marking import marked_picture

        if (image := marked_picture(pictures, alert, query.side)) is None:
            raise NotFound("no picture shows the change of this alert")
        return shapes.Jpeg(image)

    def screenshots(self, query: parameters.VersionsQuery) -> shapes.Listing[datetime]:
        """The times of a page's screenshots, newest first."""
        url, pictures = self._known(query.url), self._actions.pictures
        times, end = pictures.times(url)[::-1] if pictures else [], query.offset + query.limit
        items = [*map(to_datetime, times[query.offset : end])]
        return shapes.Listing(items, len(times), end if end < len(times) else None)

    def screenshot(self, query: parameters.VersionQuery) -> shapes.Jpeg:
        """The page as a browser showed it at a time: by default, its latest screenshot."""
        url = self._known(query.url)
        at = self._latest_by(url, None if query.at is None else seconds(query.at, "at"))
        return shapes.Jpeg(self._pictures().image(url, at))

    def boxes(self, query: parameters.PageQuery) -> shapes.BlockBoxes:
        """Where each block of the page's outline is on its screenshot."""
        outline = PageQueries(self._db, self._status, self._actions).outline(query)
        url, pictures = outline.url, self._pictures()
        from pagetide.pictures.marking import size_of

        at = self._latest_by(url, outline.as_of.timestamp())
        page = Boxes(pictures.markup(url, at))
        boxes = [page.at(block.path, block.text) for block in outline.blocks]
        for n in [n for n, box in enumerate(boxes) if box is None][:_MOST_SEARCHES]:
            if (block := outline.blocks[n]).path.startswith("body"):
                boxes[n] = page.find(block.path, block.text)
        size = size_of(pictures.image(url, at))
        return shapes.BlockBoxes(outline.as_of, to_datetime(at), *size, [*boxes])

    def _pictures(self) -> Pictures:
        if self._actions.pictures is None:
            raise NotFound("this server has no pictures: see --pictures")
        return self._actions.pictures

    def _latest_by(self, url: str, at: float | None) -> float:
        times = self._pictures().times(url)
        if not (times := [each for each in times if at is None or each <= at + _ROUNDING_S]):
            raise NotFound(f"there is no screenshot of {url}{' that early' * bool(at)}")
        return times[-1]
