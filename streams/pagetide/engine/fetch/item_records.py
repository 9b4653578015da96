"""A good fetch's records for the items topic."""

from typing import Any

from msgspec.structs import asdict

from pagetide.alerts.drafts import record_id
from pagetide.describe.items import whole_item
from pagetide.engine.page import Page
from pagetide.engine.state.schema import CONTENT, Head
from pagetide.model.records import Change, ItemChange, ItemRecord
from pagetide.page.items.view import Items
from pagetide.page.layout import Layout


def item_records(
    page: Page, head: Head, change: Change, items: list[ItemChange]
) -> list[ItemRecord]:
    """`items` came, went or changed. The others are `present`, at the page's first fetch and at
    the first after the topic was turned on."""
    had_all, head.has_sent_items = head.has_sent_items, "items" in page.settings.emit
    if head.has_sent_items and not had_all:
        content, told = page.content(), {item.key for item in items}
        inventory = content.inventory
        # The keys of an earlier format's items are not stored until now.
        page.records.put(CONTENT, page.id, content)
        found = Items(Layout(content.snapshot), inventory.columns)
        others = (n for n, key in enumerate(inventory.keys) if key not in told)
        items = [whole_item(found, inventory, n, page.url, "present") for n in others] + items
    where: dict[str, Any] = {
        "url": change.url,
        "fetched_at": change.fetched_at,
        "seq": change.seq,
        "meta": change.meta,
    }
    return [ItemRecord(**asdict(item) | where, id=record_id(change.id, item.key)) for item in items]
