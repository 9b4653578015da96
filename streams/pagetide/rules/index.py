"""Finding the rules that cover a URL, in a time that does not grow with their number."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from pagetide.rules.files import parse_rules
from pagetide.rules.rule import Rule

# Each URL pattern is filed under one run of this many of its characters: the least used so far.
_RUN = 8


class RuleIndex:
    """Of two rules with one key, the later stands."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.rules = list({rule.key: rule for rule in rules}.values())
        filed: defaultdict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(self.rules):
            for pattern in rule.url:
                runs = [run for piece in pattern.split("*") for run in _runs(piece)]
                run = min(reversed(runs), key=lambda run: len(filed.get(run, ())), default="")
                filed[run].append(number)
        self._short = filed.pop("", [])
        self._filed = dict(filed)

    def covering(self, url: str) -> list[Rule]:
        numbers = set(self._short)
        for run in self._filed.keys() & _runs(url) if self._filed else ():
            numbers.update(self._filed[run])
        return [rule for number in sorted(numbers) if (rule := self.rules[number]).covers(url)]


@lru_cache(maxsize=2)
def index_of(text: str) -> RuleIndex:
    """Of a rules file's text."""
    return RuleIndex(parse_rules(text))


def _runs(text: str) -> list[str]:
    return [text[at : at + _RUN] for at in range(len(text) - _RUN + 1)]
