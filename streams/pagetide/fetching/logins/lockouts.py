"""Not trying a password again and again, which would get its account locked."""

from pagetide.fetching.hosts import domain_of
from pagetide.fetching.http import Failed
from pagetide.fetching.logins.steps import LoginStep
from pagetide.model.times import HOUR, MINUTE, spell_duration

_FIRST_WAIT_S, _LONGEST_WAIT_S = 5 * MINUTE, 6 * HOUR
# One try may be lost to a slow site, or with a browser.
_FREE_TRIES = 2


class Lockouts:
    def __init__(self) -> None:
        # By site: its steps, their tries since they last worked, and the time of the latest.
        self._tries: dict[str, tuple[tuple[LoginStep, ...], int, float]] = {}

    def attempt(self, url: str, steps: tuple[LoginStep, ...], now: float) -> None:
        """Raises Failed if it is too soon. Steps that were edited may be tried at once."""
        known, tries, at = self._tries.get(domain_of(url), (steps, 0, now))
        tries *= known == steps
        wait_s = min(_FIRST_WAIT_S * 2 ** min(tries - _FREE_TRIES, 10), _LONGEST_WAIT_S)
        if tries >= _FREE_TRIES and now < at + wait_s:
            raise Failed(
                f"the site's steps have not logged in {tries} times, and rest for "
                f"{spell_duration(wait_s)}"
            )
        self._tries[domain_of(url)] = steps, tries + 1, now

    def succeed(self, url: str) -> None:
        self._tries.pop(domain_of(url), None)
