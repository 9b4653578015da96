"""A rule's regular expression, with a limit on its time."""

import re

import regex

TIMEOUT_S = 0.1
# Many searches just under that would stall a worker too. So a search that needs more than this,
# for itself and for each character, uses up credit, which each quick one adds 1 to.
_QUICK_S, _QUICK_CHARACTER_S = 0.002, 1e-6
_SLOW_COST, _MOST_CREDIT = 50, 1000
# After a timeout, the pattern is not tried for this many texts. It doubles with each further one.
_FIRST_PAUSE = 100
_LONGEST_PAUSE = 100_000
_MOST_REPEATS = 10**6
# An escape, a set, a count, or any one character.
_PIECE = re.compile(
    r"\\N\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(?=[\d,])(\d*),?\d*\}|.", re.DOTALL
)


class Pattern:
    """Raises ValueError or re.error for one that can't be used."""

    def __init__(self, source: str) -> None:
        re.compile(source)  # the syntax is that of Python's own module
        if _repeats(source) > _MOST_REPEATS:
            raise ValueError("its repeat counts are too large")
        try:
            self._compiled = regex.compile(_PIECE.sub(_as_re_reads_it, source))
        except regex.error as error:
            raise ValueError(str(error)) from None
        self.source = source
        self._pause, self._paused_for = _FIRST_PAUSE, 0
        self._credit = _MOST_CREDIT

    def __repr__(self) -> str:
        return f"Pattern({self.source!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pattern) and other.source == self.source

    def __hash__(self) -> int:
        return hash(self.source)

    def finds(self, text: str) -> bool | None:
        """None where it takes too long to tell."""
        if self._paused_for:
            self._paused_for -= 1
            return None
        found = self._search(text, min(_QUICK_S + _QUICK_CHARACTER_S * len(text), TIMEOUT_S))
        if found is not None:
            self._credit = min(self._credit + 1, _MOST_CREDIT)
        elif self._credit >= _SLOW_COST:
            self._credit -= _SLOW_COST
            found = self._search(text, TIMEOUT_S)
        if found is None:
            self._paused_for, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)
        return found

    def _search(self, text: str, timeout_s: float) -> bool | None:
        try:
            return self._compiled.search(text, timeout=timeout_s) is not None
        except TimeoutError:
            return None


def _repeats(source: str) -> int:
    """The most that nested counts multiply to. Compiling takes memory for each repeat."""
    groups, last = [1], 1
    for piece in _PIECE.finditer(source):
        if piece[0] == "(":
            groups.append(1)
        elif piece[0] == ")" and len(groups) > 1:
            last = groups.pop()
        else:
            last = last * max(int(piece[1]), 1) if piece[1] else 1
        groups[-1] = max(groups[-1], last if piece[0] != "(" else 1)
    return max(groups)


def _as_re_reads_it(piece: re.Match[str]) -> str:
    """To the regex module, {e} allows errors and [[:alpha:]] is a class."""
    text = piece[0]
    if text.startswith("["):
        return "[" + re.sub(r"(\\.)|\[", lambda inner: inner[1] or r"\[", text[1:])
    return r"\{" if text == "{" else text
