"""The API's parameters, which check requests and make the OpenAPI description."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from pagetide.model.limits import MAX_URL_LENGTH
from pagetide.model.profiles import Health, Intent, RevisitClass
from pagetide.model.records import AlertType, Kind

Url = Annotated[str, Meta(max_length=MAX_URL_LENGTH, description="A page's URL, in any form.")]
Limit = Annotated[int, Meta(ge=1, le=500, description="The most items to give.")]
Offset = Annotated[int, Meta(ge=0, le=10**12, description="How many items to pass over.")]
Time = Annotated[str, Meta(max_length=100, description="RFC 3339, a date, or Unix seconds.")]
Words = Annotated[
    str, Meta(max_length=MAX_URL_LENGTH, description="Words to find. One may be a URL in any form.")
]
Sort = Literal[
    "url", "title", "last_change", "rate", "interval", "knot", "visitors", "peak", "class", "intent"
]


class Query(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Paging(Query, kw_only=True):
    limit: Limit = 50
    offset: Offset = 0


class PagesQuery(Paging, kw_only=True):
    q: Words = ""
    sort: Sort = "last_change"
    order: Literal["asc", "desc"] = "desc"
    class_: RevisitClass | None = field(default=None, name="class")
    intent: Intent | None = None
    health: Health | None = None
    tag: str | None = None


class PageQuery(Query, kw_only=True):
    url: Url


class SelectionQuery(PageQuery, kw_only=True):
    interval_s: (
        Annotated[float, Meta(ge=1, le=1e9, description="By default, the audience's peak.")] | None
    ) = None
    fixed: Annotated[bool, Meta(description="Keep what changes more slowly, or never.")] | None = (
        None
    )
    muted: Annotated[bool, Meta(description="Keep muted elements too.")] = False


class ElementQuery(PageQuery, kw_only=True):
    """Any of the fields that a record has for an element."""

    path: str | None = None
    element_id: int | None = None
    item: int | None = None
    field: str | None = None


class ItemsQuery(Paging, kw_only=True):
    url: Url
    q: Annotated[str, Meta(max_length=1000, description="Words of the title.")] = ""


class ChangesQuery(Paging, kw_only=True):
    url: Url
    kind: Kind | None = None
    alerted: bool | None = None
    since: Time | None = None
    until: Time | None = None


class InboxFilter(Query, kw_only=True):
    url: Url | None = None
    type: str | None = None
    rule: str | None = None
    team: Annotated[str, Meta(description="Empty for those with no team.")] | None = None
    name: Annotated[str, Meta(description="That of the page's watch.")] | None = None
    tag: str | None = None
    q: Words = ""
    since: Time | None = None
    until: Time | None = None
    arrived_after: Time | None = None


class InboxQuery(InboxFilter, kw_only=True):
    limit: Limit = 50
    offset: Offset = 0


class AlertsQuery(InboxQuery, kw_only=True):
    type: AlertType | None = None


class NeighboursQuery(InboxFilter, kw_only=True):
    id: str


class IdQuery(Query, kw_only=True):
    id: str


class PictureQuery(Query, kw_only=True):
    alert: Annotated[str, Meta(description="The alert's id.")]
    side: Literal["both", "before", "after"] = "both"


class VersionsQuery(Paging, kw_only=True):
    url: Url


class VersionQuery(PageQuery, kw_only=True):
    at: Time | None = None


class DiffQuery(PageQuery, kw_only=True):
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None
