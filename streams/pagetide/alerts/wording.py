"""Why an alert was raised, in words."""

from pagetide.alerts.summaries import printable, quoted
from pagetide.audience.resonance import AudienceModel
from pagetide.change.rates.tracks import Track
from pagetide.model.records import AlertType, Change, Failure
from pagetide.model.times import spell_duration
from pagetide.rules.rule import Rule

LONGEST_TITLE = 300
_FAILURES: dict[Failure | None, str] = {
    "network_error": "it could not be reached",
    "error_status": "status {status}",
    "redirect": "it redirects (status {status})",
    "empty_body": "its body is empty",
    "no_baseline": "status 304, with no earlier version",
    "block_page": "it shows a block, consent or error page",
    "cut_down": "most of its content is missing",
}
# The cause of a soft error, and what to do.
_SIGNS = {
    "shell": (
        "it has no content until scripts draw it",
        "A browser can draw it: install Chromium, and pagetide with its extra [browser] "
        "(docs/browser.md). Or watch the address that the scripts get their data from.",
    ),
    "gate": (
        "it shows a login form or a challenge",
        "Give the site `cookies`, `steps` that log in, or a token in its `headers`, in --sites.",
    ),
}
_AS_IT_IS = 'If it has never shown more, a rule with alert = "always" watches it as it is.'


def stayed(noise: str, fetches: int, seconds: float) -> str:
    return (
        f"This was muted at first ({noise}), but it has now stayed for {fetches} fetches "
        f"({spell_duration(seconds)})."
    )


def fault(type_: str, rule: str, detail: str) -> str:
    if type_ == "read_as_text":
        return printable(f"it is compared as lines of text, because {detail}")
    if type_ == "watch_invalid":
        return printable(f"a setting of its watch is left out: {detail}")
    if type_ == "rule_unmatched":
        return printable(f"the {_selector(rule, detail)} no longer finds anything")
    what = "selector" if detail.startswith("$") else "text"
    whose = f"the rule “{rule}”" if rule else "“only”"
    return printable(f"the {what} {quoted(detail)} of {whose} takes too long to search for")


def never_matched(rule: str, selector: str) -> str:
    return printable(f"The {_selector(rule, selector)} has never found anything")


def _selector(rule: str, selector: str) -> str:
    if not rule:
        return f"whole page is watched, because the selector {quoted(selector)} of “only”"
    return f"selector {quoted(selector)} of the rule “{rule}”"


def page_news(is_added: bool, title: str, words: str) -> str:
    """
    >>> page_news(True, "Fares", "From 1 May")
    'New page “Fares”: From 1 May'
    """
    head = f"{'New page' if is_added else 'Page removed'} {quoted(title)}"
    return f"{head}: {words}" if words else head


def unread(why: str) -> str:
    return f"Its bytes differ, and its text can't be compared: {why}."


def redirected(url: str, final_url: str) -> str:
    return printable(
        "It no longer redirects." if final_url == url else f"It now redirects to {final_url:.300}."
    )


def cause(change: Change, error: str | None, sign: str) -> str:
    """Why a fetch failed. `error` is the fetcher's own account, and `sign` that of a soft error."""
    own = _SIGNS[sign][0] if sign else _FAILURES[change.reason].format(status=change.status)
    return printable((error or "")[:LONGEST_TITLE]) or own


def unjudged(edits: int) -> str:
    return f"So much changed that {edits:,} edits were not judged, and any of them may matter."


def persisted(fetches: int) -> str:
    return (
        f"The page looked cut down, and was told as failing. It has stayed so for {fetches} "
        "fetches, and is now watched as it is."
    )


def reason(
    track: Track | None, audience: AudienceModel, is_figure: bool, rule: Rule, still_s: float | None
) -> str:
    """`still_s` is how long the element or its list had been as it was, if it was there at all."""
    if rule.has_condition:
        return f"The condition of the rule “{rule.name}” is met."
    if rule.alert == "always":
        return f"The rule “{rule.name}” always alerts on this."
    what = "This list" if track and track.is_list else "This figure" if is_figure else "This"
    if track is None or track.mean_interval_s is None:
        watched = f"{spell_duration(audience.watched_s)} of watching"
        if still_s is None:
            return f"This is new to the page, after {watched}."
        is_whole = still_s >= audience.watched_s
        return f"{what} had not changed in {watched if is_whole else spell_duration(still_s)}."
    changes = f"{what} changes about every {spell_duration(track.mean_interval_s)}"
    if audience.habit is None:
        return f"{changes}, and nothing marks it as noise."
    returns = spell_duration(audience.habit.peak_s)
    if audience.keeps_pace(track):
        return f"{changes}, in step with visitors, who return after {returns}."
    return f"{changes}, and lasts long enough for visitors, who return after {returns}."


def health(
    type_: AlertType, change: Change, fetches: int, shown: str, sign: str, has_worked: bool
) -> tuple[str, str]:
    """The summary and the reason. `fetches` in a row have shown this state, and `shown` is what a
    soft error says in place of the page."""
    held = f" It was flapping, and has now stayed so for {fetches} fetches." if fetches > 1 else ""
    if type_ == "recovered":
        return "The page works again", f"A fetch succeeded after the page had failed.{held}"
    check = "It has never answered with a page, so check its address."
    if type_ == "gone":
        reason = f"The server no longer has it.{held}" if has_worked else check
        return f"The page is gone (status {change.status})", reason
    if not has_worked and change.reason in ("network_error", "error_status"):
        return f"The page is failing: {change.cause}", check
    says = f" It says {printable(quoted(shown))}." if shown else ""
    advice = f" {_SIGNS[sign][1]} {_AS_IT_IS}" if sign else ""
    reason = f"Its changes can't be seen until it works again.{says}{held}{advice}"
    return f"The page is failing: {change.cause}", reason
