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


def stayed(noise: str, fetches: int, seconds: float) -> str:
    return (
        f"This was muted at first ({noise}), but it has now stayed for {fetches} fetches "
        f"({spell_duration(seconds)})."
    )


def fault(type_: str, rule: str, detail: str) -> str:
    if type_ == "rule_unmatched":
        return printable(
            f"the selector {quoted(detail)} of the rule “{rule}” no longer finds anything"
        )
    return printable(f"the text {quoted(detail)} of the rule “{rule}” takes too long to search for")


def unread(why: str) -> str:
    return f"Its bytes differ, and its text can't be compared: {why}."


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
    type_: AlertType, change: Change, fetches: int, shown: str, error: str | None
) -> tuple[str, str]:
    """The summary and the reason. `fetches` in a row have shown this state, and `shown` is what a
    soft error says in place of the page. `error` is the fetcher's own account."""
    held = f" It was flapping, and has now stayed so for {fetches} fetches." if fetches > 1 else ""
    if type_ == "recovered":
        return "The page works again", f"A fetch succeeded after the page had failed.{held}"
    if type_ == "gone":
        return f"The page is gone (status {change.status})", f"The server no longer has it.{held}"
    why = printable((error or "")[:LONGEST_TITLE]) or _FAILURES[change.reason].format(
        status=change.status
    )
    says = f" It says {printable(quoted(shown))}." if shown else ""
    reason = f"Its changes can't be seen until it works again.{says}{held}"
    return f"The page is failing: {why}", reason
