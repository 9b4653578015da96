"""When each block last had news: it came or changed, and that was no noise. Visits and rules
have no say in this, so it is the same for everyone."""

from msgspec.structs import replace

from pagetide.alerts.findings import Findings, JudgedEdit
from pagetide.change.match.edits import NONE
from pagetide.change.rates.history import History


def after_version(history: History, findings: Findings, at: float) -> History:
    news_at, matters = list(history.news_at) or [0] * len(history.own), findings.matters()
    for item in findings.judged:
        for edit in item.change.edits:
            if edit.new != NONE and matters[edit] >= 0.5:
                news_at[edit.new] = at
            elif edit.op == "changed" and _ends_news(item):
                news_at[edit.new] = 0
    return replace(history, news_at=news_at if any(news_at) else [])


def after_all(history: History, blocks: list[int]) -> History:
    """These blocks were muted when they changed, and have since outlasted the doubt."""
    news_at = list(history.news_at) or [0] * len(history.own)
    for block in blocks:
        news_at[block] = history.born_at[block]
    return replace(history, news_at=news_at)


def _ends_news(muted: JudgedEdit) -> bool:
    """A headline stays news while its count of comments rises. Nothing does once its words are
    replaced, or once edits of the kind that made it news have turned out to be noise."""
    history = muted.edit_history
    return muted.change.kind == "words" or (history.element.streak > 1 and not history.was_muted)
