"""Format 1 where it differs from format 2, frozen. Nothing here may depend on a live struct."""

import msgspec
from msgspec import Raw, Struct

_KINDS = {"relative": "age", "elapsed": "rolling", "counter": "figure", "count": "figure"}
_COMES_BACK = "values that keep coming back"
_BRIEF, _FLIPPING, _MOST_RUN = 2, 3, 10


class _HabitV1(Struct, array_like=True):
    shape: str = "words"
    streak: int = 0
    churn: int = 0
    rises: int = 0
    swings: int = 0
    left: int = 0
    edited_at: float = 0.0
    noise: str | None = None


class _ValueV1(Struct, array_like=True):
    left_fetch: int
    stayed: int
    returns: int = 0
    away: int = 0


class _MemoryV1(Struct, array_like=True):
    habits: dict[int, _HabitV1] = {}
    values: dict[int, _ValueV1] = {}
    versions: list[int] = []


class _ContentV1(Struct, array_like=True):
    snapshot: Raw
    history: Raw
    memory: _MemoryV1
    scopes: dict[str, dict[int, list[str]]]


def upgrade(letter: bytes, packed: bytes) -> bytes:
    """A record as format 2 reads it. Only the statistics in a page's content are laid out anew."""
    if letter != b"c":
        return packed
    content = msgspec.msgpack.decode(packed, type=_ContentV1)
    memory = content.memory
    elements = {track: _element(habit) for track, habit in memory.habits.items()}
    values = {key: (value.left_fetch, _flips(value)) for key, value in memory.values.items()}
    upgraded = elements, values, memory.versions
    scopes = {selector: scope for selector, scope in content.scopes.items() if scope}
    unmatched = [selector for selector in content.scopes if selector not in scopes]
    return msgspec.msgpack.encode((content.snapshot, content.history, upgraded, scopes, unmatched))


def _element(habit: _HabitV1) -> tuple[object, ...]:
    is_counter = habit.shape in ("counter", "count")
    churn = min(max(habit.churn, habit.streak * is_counter), _MOST_RUN)
    streak = min(max(habit.streak, habit.rises, 1), _MOST_RUN)
    lifetimes = (1,) * (_FLIPPING if habit.noise == _COMES_BACK else min(churn, _FLIPPING))
    kind = _KINDS.get(habit.shape, habit.shape)
    return kind, streak, churn, lifetimes, 0, habit.edited_at, habit.noise, float(bool(habit.noise))


def _flips(value: _ValueV1) -> int:
    is_brief = max(value.stayed, value.away) <= _BRIEF
    return min(2 * value.returns + 1, _MOST_RUN) if is_brief else 0
