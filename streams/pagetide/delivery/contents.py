"""What a message says, whether it is written as plain text or as HTML."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from itertools import groupby
from typing import Literal, NamedTuple
from urllib.parse import quote

from pagetide.model.names import counted
from pagetide.model.records import Alert, Notice
from pagetide.model.urls import site_of

_SHOWN_REASONS = 3
_ENCODED_WORD = re.compile(r"=(?=\?)")

GroupBy = Literal["tag", "site"]


class Muted(NamedTuple):
    """For a digest: the pages that had muted changes, and the changes for each reason. It has
    None where they are not told, as in the later parts of a long digest."""

    pages: int
    reasons: Mapping[str, int] | None


class Story(NamedTuple):
    """One record, or those of pages that fail or recover together."""

    records: Sequence[Alert | Notice]

    @property
    def first(self) -> Alert | Notice:
        return self.records[0]

    @property
    def name(self) -> str | None:
        return self.first.name if len(self.records) == 1 else None

    @property
    def headline(self) -> str:
        return _headline(self.first)

    @property
    def omitted(self) -> int:
        return self.first.elements_omitted if isinstance(self.first, Alert) else 0

    def pages(self, most_of_a_notice: int | None = None) -> dict[str, str | None]:
        """Each URL, with its name if that is not the whole story's."""
        return {
            url: each.name if len(self.records) > 1 else None
            for each in self.records
            for url in ([each.url] if isinstance(each, Alert) else each.urls[:most_of_a_notice])
        }

    def about(self, zone: tzinfo) -> str:
        first = self.first
        facts = [f"{first.fetched_at.astimezone(zone):%Y-%m-%d %H:%M %Z}"]
        facts += [f"{name} {value}" for name in ("team", "rule") if (value := getattr(first, name))]
        if tags := dict.fromkeys(tag for each in self.records for tag in each.tags):
            facts.append(f"tagged {', '.join(tags)}")
        return f"{f'{first.reason} ' if isinstance(first, Alert) else ''}({', '.join(facts)})"

    def address(self, dashboard: str) -> str:
        view = "alert" if isinstance(self.first, Alert) else "notice"
        return dashboard + (f"{view}?id={quote(self.first.id)}" if len(self.records) == 1 else "")


def site_of_record(record: Alert | Notice) -> str:
    return record.site if isinstance(record, Notice) else site_of(record.url)


def group_of(record: Alert | Notice, by: GroupBy) -> tuple[bool, str]:
    """Whether it is a site, and its name. So tags sort first."""
    if by == "tag" and record.tags:
        return False, record.tags[0]
    return True, site_of_record(record)


def sections(
    records: Sequence[Alert | Notice], by: GroupBy | None
) -> Iterator[tuple[str, list[Story]]]:
    """Each with its heading, which is empty if they are not grouped. Their order is kept."""

    def story_of(record: Alert | Notice) -> str:
        is_health = isinstance(record, Alert) and record.type != "content"
        return record.summary if is_health else record.id

    for group, run in groupby(records, lambda record: by and group_of(record, by)):
        members = list(run)
        heading = f"{group[1]}: {_counts(members)}" if group else ""
        yield heading, [Story(list(same)) for _, same in groupby(members, story_of)]


def title_of(records: Sequence[Alert | Notice], is_digest: bool) -> str:
    if is_digest:
        return f"pagetide digest: {_counts(records) or 'no alerts'}"
    first = records[0]
    has_one_name = all(record.name == first.name for record in records)
    source = (has_one_name and first.name) or site_of_record(first)
    if len(records) > 1:
        is_alike = all(record.type == first.type != "content" for record in records)
        kind = f" ({first.type.replace('_', ' ')})" if is_alike else ""
        title = f"{source}: {_counts(records)}{kind}"
    elif isinstance(first, Notice) and not first.name and not first.title:
        title = _headline(first)
    else:
        title = f"{source}: {_headline(first)}"
    # A mail reader would decode =?utf-8?q?...?= in a subject.
    return _ENCODED_WORD.sub("= ", title)


def muted_line(muted: Muted | None) -> str:
    if muted is None or muted.reasons is None:
        return ""
    if not muted.reasons:
        return "No change was muted."
    ranked = sorted(muted.reasons.items(), key=lambda pair: (-pair[1], pair[0]))
    reasons = "; ".join(f"{reason} ({count:,})" for reason, count in ranked[:_SHOWN_REASONS])
    changes, pages = counted(sum(muted.reasons.values()), "change"), counted(muted.pages, "page")
    return f"Muted as noise: {changes} on {pages}. Most often: {reasons}."


def _headline(record: Alert | Notice) -> str:
    """A new page's summary ends in its first words, which the message has below."""
    if record.type not in ("page_added", "page_removed") or not record.elements:
        return record.summary
    words = record.elements[0]
    return record.summary.removesuffix(f": {words.after or words.before}")


def _counts(records: Sequence[Alert | Notice]) -> str:
    alerts = sum(isinstance(record, Alert) for record in records)
    counts = {"alert": alerts, "notice": len(records) - alerts}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)
