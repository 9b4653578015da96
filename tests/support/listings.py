"""Pages with lists, and their item records."""

from pagetide import Fetch, ItemRecord
from tests.support.pages import URL, Watch, at, html


def card(name, price=20, extra="", link=None):
    link = link or name.lower().replace(" ", "-")
    return f"<li><h3><a href=/{link}>{name}</a></h3><p class=price>${price}</p>{extra}</li>"


def listing(*cards, above=""):
    return html(f"<main><h1>Hardware</h1>{above}<ul class=goods>{''.join(cards)}</ul></main>")


class ItemWatch(Watch):
    """`items` are the last fetch's item records, and `told` its alerts."""

    def __init__(self, **more):
        super().__init__(emit=("items",), **more)

    def send(self, body="", **fields):
        self.hours += self.every
        change, *records = self.engine.process(Fetch(URL, at(self.hours), body, **fields))
        self.items = [record for record in records if isinstance(record, ItemRecord)]
        self.told = [record for record in records if not isinstance(record, ItemRecord)]
        return change

    def after(self, *bodies):
        for body in bodies:
            self.send(body)
        return self

    @property
    def ops(self):
        return [(item.op, item.title) for item in self.items]

    @property
    def keys(self):
        return {item.title: item.key for item in self.engine.outline(URL).items}

    @property
    def summary(self):
        (alert,) = self.told
        return alert.summary
