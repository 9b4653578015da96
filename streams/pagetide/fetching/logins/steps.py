"""A site's `steps`: what a person would do to log in or to close a banner."""

from contextlib import suppress
from typing import Literal, NamedTuple

from pagetide.model.times import parse_duration

_ACTIONS: tuple[Literal["fill", "click", "wait"], ...] = ("fill", "click", "wait")
_KEYS = (*_ACTIONS, "value", "optional")
_LONGEST_PAUSE_S = 60


class LoginStep(NamedTuple):
    """A `wait` has a `selector`, or else `pause_s`. `value` may be a secret."""

    action: Literal["fill", "click", "wait"]
    selector: str
    value: str = ""
    is_optional: bool = False
    pause_s: float = 0.0

    def __repr__(self) -> str:
        return f"{self.action} “{self.selector}”"


def read_steps(tables: list[dict[str, object]]) -> tuple[LoginStep, ...]:
    """Raises ValueError, which holds no value.

    >>> read_steps([{"fill": "#user", "value": "ann"}, {"click": "text=Sign in"}])
    (fill “#user”, click “text=Sign in”)
    """
    steps = []
    for number, table in enumerate(tables, 1):
        try:
            steps.append(_step(table))
        except ValueError as error:
            raise ValueError(f"step {number}: {error}") from None
    first = next((step for step in steps if not step.is_optional), None)
    if first and first.action == "wait":
        raise ValueError("they begin with a fill or a click, whose element shows that they are due")
    return tuple(steps)


def checked_selector(selector: object) -> str:
    if not isinstance(selector, str) or not selector.strip():
        raise ValueError('must be a selector in quotes, such as "#price"')
    return selector.strip()


def _step(table: dict[str, object]) -> LoginStep:
    for key in (key for key in table if key not in _KEYS):
        raise ValueError(f"unknown key {key!r:.40}; a step has {', '.join(_KEYS)}")
    if len(actions := [action for action in _ACTIONS if action in table]) != 1:
        raise ValueError("it must have one of fill, click and wait")
    action, value, is_optional = actions[0], table.get("value"), table.get("optional", False)
    if not isinstance(is_optional, bool):
        raise ValueError("optional must be true or false")
    if action == "fill" and not isinstance(value, str):
        raise ValueError("a fill needs a value in quotes")
    if action != "fill" and value is not None:
        raise ValueError("only a fill has a value")
    pause_s = None
    with suppress(ValueError):
        pause_s = parse_duration(str(table[action])) if action == "wait" else None
    if pause_s is not None:
        if pause_s > _LONGEST_PAUSE_S:
            raise ValueError(f"a wait takes at most {_LONGEST_PAUSE_S} s")
        return LoginStep(action, "", is_optional=is_optional, pause_s=pause_s)
    try:
        return LoginStep(action, checked_selector(table[action]), str(value or ""), is_optional)
    except ValueError as error:
        raise ValueError(f"{action} {error}") from None
