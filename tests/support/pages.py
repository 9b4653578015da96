"""Small pages, and ways to run them through the engine."""

from datetime import UTC, datetime, timedelta

from pagetide import Alert, Engine, Fetch, Settings, Visit
from pagetide.engine.shard import Shard
from pagetide.engine.state.store import MemoryStore

URL = "https://example.org/page"
START = datetime(2026, 3, 2, 8, tzinfo=UTC)
HOUR, DAY = 3600, 86400
PROSE = (
    "<h1>Ferry notices</h1>"
    "<p>The ferry crosses the sound every day of the year, unless the wind is too strong.</p>"
    "<p>Bicycles travel free, and dogs must stay on the lower deck with their owners.</p>"
    "<p>Tickets are sold on board, and can be refunded until the boat has left the quay.</p>"
    "<p>Lost property is kept at the harbour office for three months after it is found.</p>"
)


def at(hours):
    return START + timedelta(hours=hours)


def html(body, title="Notices"):
    return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"


def shop(day):
    """A price list. Two prices change in place, and every other day a lamp comes or goes."""
    prices = {"Kettle": 20 + day // 3, "Toaster": 90 - day // 4}
    prices |= dict.fromkeys(["Blender", "Iron", "Heater", "Radio", "Fan"], 15)
    prices |= {"Reading lamp": 12} if day % 4 < 2 else {}
    cards = (
        f"<li><h3>{name}</h3><p class=price>${price}.00</p><button>Details</button></li>"
        for name, price in prices.items()
    )
    return f"<main><h1>Hardware</h1><ul>{''.join(cards)}</ul></main>"


class Watch:
    """One page, fetched once an hour unless told otherwise."""

    def __init__(self, every=1, **settings):
        self.engine = Engine(Settings(**settings))
        self.every, self.hours = every, -every
        self.changes, self.alerts = [], []

    def send(self, body="", **fields):
        """The change record, with this fetch's content alerts as `self.told`."""
        self.hours += self.every
        records = self.engine.process(Fetch(URL, at(self.hours), body, **fields))
        alerts = [record for record in records if isinstance(record, Alert)]
        self.changes.append(records[0])
        self.alerts += alerts
        self.told = [alert for alert in alerts if alert.type == "content"]
        return records[0]

    def show(self, body, title="Notices"):
        return self.send(html(body, title))

    def alerted(self, bodies):
        """The indexes of the bodies that raised a content alert."""
        return [n for n, body in enumerate(bodies) if self.show(body) and self.told]

    def crowd(self, gap_hours, visitors=6, visits=6):
        for visitor in range(visitors):
            for visit in range(visits, 0, -1):
                self.engine.process(Visit(URL, f"v{visitor}", at(-visit * gap_hours)))

    @property
    def profile(self):
        return self.engine.profile(URL)

    def element(self, text):
        return next(b for b in self.engine.outline(URL).blocks if text in b.text)


class Driver:
    """A shard with its store, driven as the worker drives it."""

    def __init__(self, store=None, **settings):
        self.settings, self.store = Settings(**settings), store or MemoryStore()
        self.outputs = []
        self.restart()

    def restart(self):
        self.shard = Shard(self.settings, self.store)

    def commit(self):
        batch = self.shard.drain()
        self.store.write(batch.writes)
        self.outputs += batch.outputs
        return batch

    def apply(self, event, now):
        self.shard.apply(event, now)
        return self.commit()

    def tick(self, now):
        self.shard.tick(now)
        return self.commit()

    def records(self, topic):
        return [output.record for output in self.outputs if output.topic == topic]

    @property
    def size(self):
        return sum(len(key) + len(value) for key, value in self.store.entries.items())


def told_of(*bodies, content_type="text/html", **settings):
    """The summaries of the last body's alerts. All that come before it must be quiet."""
    watch = Watch(**settings)
    for body in bodies:
        assert watch.alerts == []
        watch.send(body, content_type=content_type)
    return [alert.summary for alert in watch.alerts]
