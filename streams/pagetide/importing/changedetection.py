"""One watch of changedetection.io, with what its tags and the global settings add to it."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from pagetide.importing.filters import from_jq, from_xpath, literal
from pagetide.importing.watch import ImportedWatch, texts
from pagetide.model.times import DAY, HOUR, MINUTE, as_duration

Table = Mapping[str, Any]

_UNITS = {"weeks": 7 * DAY, "days": DAY, "hours": HOUR, "minutes": MINUTE, "seconds": 1}
_DEFAULT_EVERY_S = 3 * HOUR
_SLASHED = re.compile(r"/(.*)/([a-z]*)", re.DOTALL)
_PRICE, _AVAILABILITY = "$..price", "$..availability"

# A tag adds these to those of its watches.
_LISTS = "include_filters subtractive_selectors ignore_text trigger_text text_should_not_be_present"
_CONVERTED = {
    *_LISTS.split(),
    *"""url title tag tags paused fetch_backend headers method body css_filter time_between_check
    time_between_check_use_default minutes_between_check conditions conditions_match_logic processor
    restock_settings processor_config_restock_diff in_stock_only follow_price_changes
    price_change_threshold_percent track_ldjson_price_data notification_muted url_match_pattern
    overrides_watch""".split(),
}
# What it has noted while running, what only its screens use, and what pagetide always does.
_NO_SETTING = re.compile(
    r"""_.* | last_.* | previous_md5.* | .*_count | uuid | date_created | fetch_time | history
    | viewed | newest_history_key | content.type | page_title | remote_server_reply | restock
    | in_stock | has_ldjson_price_data | consecutive_filter_failures | browser_steps_last_error_step
    | llm_(evaluation_cache|backend_profile|change_summary_mode|prefilter|.*tokens.*)
    | use_page_title_in_list | extract_title_as_title | trim_text_whitespace | strip_ignored_lines
    | filter_failure_notification_send | notification_format | tag_colou?r
    | filter_text_(added|removed|replaced)""",
    re.VERBOSE,
)
_KINDS = ("added", "removed", "replaced")
_ADVICE = {
    "browser_steps": "give the site `steps` in --sites",
    "webdriver_delay": "pagetide waits until the page has settled; see `wait_for` in --sites",
    "proxy": "give the site a `proxy` in --sites",
    "notification_urls": "add a route with `notify`, and this `url` or `tag`",
    "time_schedule_limit": "it is fetched at all hours; a digest with `at` gathers its alerts",
    "extract_text": "all of the text is compared",
    "extract_lines_containing": "all of the text is compared",
}


class SharedSettings(NamedTuple):
    """`tags` go by their ids, and `file_headers` are from the watch's `headers.txt` files."""

    settings: Table
    tags: Table
    file_headers: Mapping[str, str] = {}

    def of(self, section: str) -> Table:
        return _table(self.settings.get(section))

    def tags_of(self, watch: Table) -> list[Table]:
        """Those that it names, and those whose pattern it matches."""
        own = [self.tags[id_] for id_ in texts(watch.get("tags")) if id_ in self.tags]
        url = str(watch.get("url")).lower()

        def matches(tag: Table) -> bool:
            pattern = str(tag.get("url_match_pattern") or "").strip().lower()
            is_glob = any(sign in pattern for sign in "*?[")
            return bool(pattern) and (fnmatchcase(url, pattern) if is_glob else pattern in url)

        matching = (tag for tag in map(_table, self.tags.values()) if matches(tag))
        return [*map(_table, own), *(tag for tag in matching if tag not in own)]

    def titles_of(self, watch: Table) -> list[str]:
        """Before tags had ids, a watch had their names in one text."""
        titles = texts([tag.get("title") for tag in self.tags_of(watch)])
        return titles if "tags" in watch else texts(str(watch.get("tag") or "").split(","))


def convert(source: Table, around: SharedSettings) -> ImportedWatch:
    watch = ImportedWatch(url := str(source.get("url") or "(no URL)"))
    if "{{" in url or "{%" in url:
        watch.note("left out: its URL is a Jinja template")
    elif watch.set_url(url.removeprefix("source:")):
        if url.startswith("source:"):
            watch.note("what a reader sees of it is compared, and not its source")
        try:
            _convert(source, around, watch)
        except (TypeError, ValueError, OverflowError) as error:
            watch.note(f"not all of its settings could be read: {error}")
    return watch


def general_notes(settings: Table) -> Iterator[str]:
    around = SharedSettings(settings, {})
    application, requests = around.of("application"), around.of("requests")
    if urls := texts(application.get("notification_urls")):
        schemes = ", ".join(dict.fromkeys(f"{url.partition(':')[0]:.20}://" for url in urls))
        yield f"the notification URLs ({schemes}) are not copied: --notify takes them as they are"
    if application.get("all_muted"):
        yield "all notifications were muted, which is not converted"
    if requests.get("proxy") or any(
        _table(p).get("proxy_url") for p in requests.get("extra_proxies") or ()
    ):
        yield "its proxies are not converted: see --proxy and --sites"
    if _table(requests.get("time_schedule_limit")).get("enabled"):
        yield f"the time schedule is not converted: {_ADVICE['time_schedule_limit']}"
    if any(_table(requests.get("default_ua")).values()):
        yield "its User-Agent is not copied: pagetide gives its own name, or --user-agent"
    yield "pagetide obeys robots.txt, and alerts on each page that it forbids: see --sites"
    yield "earlier snapshots are not imported, so each page's history starts anew"


def _convert(source: Table, around: SharedSettings, watch: ImportedWatch) -> None:
    application, tags = around.of("application"), around.tags_of(source)

    def merged(key: str) -> list[str]:
        lists = *(each.get(key) for each in (source, *tags)), application.get(f"global_{key}")
        return [text for each in lists for text in texts(each)]

    watch.set("name", " ".join(str(source.get("title") or "").split()))
    watch.add("tags", around.titles_of(source))
    watch.set("paused", bool(source.get("paused") or application.get("all_paused")))
    backend = source.get("fetch_backend")
    backend = application.get("fetch_backend") if backend in (None, "", "system") else backend
    watch.set("render", is_drawn := backend not in (None, "", "system", "html_requests"))
    if is_drawn and backend != "html_webdriver":
        watch.note(f"its fetcher {backend!r} is taken for a browser: see --browser")
    for headers in (source.get("headers"), around.settings.get("headers"), around.file_headers):
        watch.add_headers(_table(headers))
    watch.pause_unless_get(source.get("method") or "GET", bool(texts(source.get("body"))))
    filters = merged("include_filters") or texts(source.get("css_filter"))
    watch.narrow({each: _selector(each) for each in filters})
    watch.add("ignore", (_selector(each) or each for each in merged("subtractive_selectors")))
    watch.add("ignore_text", map(_pattern, merged("ignore_text")))
    _note_the_rest(watch, source, tags)
    watch.set("every", as_duration(_every_s(source, around.of("requests"))))
    if any(each.get("notification_muted") for each in (source, *tags)):
        watch.note("its notifications were muted, and here it alerts: pause it, or route around it")
    _triggers(watch, "appears", merged("trigger_text"))
    _triggers(watch, "disappears", merged("text_should_not_be_present"))
    for condition in map(_table, source.get("conditions") or ()):
        _condition(watch, condition)
    if (processor := source.get("processor") or "text_json_diff") == "restock_diff":
        _restock(watch, source, tags)
    elif processor != "text_json_diff":
        watch.note(f"the processor {processor} is not converted: its text is compared")
    elif source.get("track_ldjson_price_data") == "accepted":
        watch.add_rule("following its price", selector=_PRICE, alert="always")
    if watch.rules:
        watch.note("each trigger is a rule by itself, and other changes that matter alert too")


def _note_the_rest(watch: ImportedWatch, source: Table, tags: list[Table]) -> None:
    """Also the keys of releases to come."""
    for owner, table in (("", source), *((f" of the tag {t.get('title')!r}", t) for t in tags)):
        for key in (key for key, value in table.items() if _is_left_over(key, value)):
            advice = f": {_ADVICE[key]}" if key in _ADVICE else ""
            watch.note(f"{key}{owner} is not converted{advice}")
    # A tag's form saves these as off, where they have no effect.
    for kind in (each for each in _KINDS if source.get(f"filter_text_{each}") is False):
        watch.note(f"text that is {kind} alerts too, although filter_text_{kind} was off")


def _is_left_over(key: str, value: Any) -> bool:
    if key == "time_schedule_limit":
        return bool(_table(value).get("enabled"))
    if key == "browser_steps" and isinstance(value, list):
        # Its form saves its empty rows too.
        empty = (None, "", "Choose one", "Goto site")
        return any(_table(step).get("operation") not in empty for step in value)
    return bool(texts(value)) and key not in _CONVERTED and not _NO_SETTING.fullmatch(key)


def _every_s(source: Table, requests: Table) -> float:
    def seconds(table: Table) -> float:
        parts = _table(table.get("time_between_check"))
        total = sum(float(parts.get(unit) or 0) * size for unit, size in _UNITS.items())
        return total or float(table.get("minutes_between_check") or 0) * MINUTE

    own = 0 if source.get("time_between_check_use_default") else seconds(source)
    return own or seconds(requests) or _DEFAULT_EVERY_S


def _selector(text: str) -> str | None:
    kind, _, rest = text.partition(":")
    if kind in ("xpath", "xpath1"):
        return from_xpath(rest)
    if kind == "json":
        return path if (path := rest.strip()).startswith("$") else f"$.{path}".replace(".[", "[", 1)
    return from_jq(rest) if kind in ("jq", "jqraw") else text.strip(", ")


def _pattern(text: str) -> str:
    """It is a regular expression between slashes. Case counts only with flags that leave out i."""
    found = _SLASHED.fullmatch(text)
    return f"(?{found[2] or 'i'}){found[1]}" if found else f"(?i){literal(text)}"


def _triggers(watch: ImportedWatch, condition: str, phrases: list[str]) -> None:
    for phrase in phrases:
        if _SLASHED.fullmatch(phrase):
            watch.add_rule(f"the trigger {phrase!r}", text=_pattern(phrase), alert="always")
        else:
            watch.add_rule(f"the trigger {phrase!r}", **{condition: phrase})


def _condition(watch: ImportedWatch, condition: Table) -> None:
    field, operator, value = (condition.get(key) for key in ("field", "operator", "value"))
    if not field or field == "None":
        return
    what = f"the condition {field} {operator} {value!r}"
    if field == "extracted_number" and operator in ("<", "<=", ">", ">="):
        if "only" not in watch.table:
            watch.note(f"{what} is not converted: it needs a selector for its figure")
            return
        side = "below" if "<" in operator else "above"
        watch.add_rule(what, selector=watch.table["only"], **{side: _number(value)})
        if "=" in operator:
            watch.note(f"{what} alerts only {side} that figure, and not at it")
    elif field == "page_filtered_text" and operator in ("in", "!in"):
        watch.add_rule(what, **{"appears" if operator == "in" else "disappears": str(value)})
    elif field == "page_filtered_text" and operator in ("contains_regex", "!contains_regex"):
        watch.add_rule(what, text=f"(?i){value}", alert="always")
    else:
        watch.note(f"{what} is not converted")


def _restock(watch: ImportedWatch, source: Table, tags: list[Table]) -> None:
    """Its limits are on the price that the page declares."""
    owner = next((tag for tag in tags if tag.get("overrides_watch")), source)
    given = owner.get("processor_config_restock_diff") or owner.get("restock_settings")
    # Before those had a table, they stood in the watch.
    settings = _table(given) or source
    usual = "in_stock_only" if settings.get("in_stock_only", True) else "all_changes"
    if (stock := settings.get("in_stock_processing") or usual) == "in_stock_only":
        watch.add_rule("its restock alert", selector=_AVAILABILITY, appears="in stock")
    elif stock != "off":
        watch.add_rule("its restock alert", selector=_AVAILABILITY, alert="always")
    if settings.get("follow_price_changes", True):
        ends = {
            "below": settings.get("price_change_min"),
            "above": settings.get("price_change_max"),
        }
        limits = {side: _number(value) for side, value in ends.items() if value}
        if percent := settings.get("price_change_threshold_percent"):
            limits |= dict.fromkeys(("drops_by", "rises_by"), f"{percent}%")
        watch.add_rule("its price alert", selector=_PRICE, **limits or {"alert": "always"})


def _number(value: Any) -> object:
    """A dot is a decimal point there. What is no number is left for the rule to refuse."""
    try:
        return int(number) if (number := float(value)).is_integer() else number
    except (TypeError, ValueError):
        return str(value)


def _table(value: object) -> Table:
    return value if isinstance(value, dict) else {}
