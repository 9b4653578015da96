"""What a page's past edits have taught: each track's habit, and the values that it has shown."""

from itertools import dropwhile, islice

from msgspec import Struct

from pagetide.decide.shapes import Shape

MOST_VALUES = 2048
MOST_VERSIONS = 32


class Habit(Struct, array_like=True, frozen=True, gc=False):
    """How a track has been changing."""

    # The shape of its latest change, and how many quick changes in a row have had it.
    shape: Shape = "words"
    streak: int = 0
    # Rises with each value that lasted one fetch, and falls with each that lasted longer.
    churn: int = 0
    # For a figure: how many times in a row it grew, or went back to the value before.
    rises: int = 0
    swings: int = 0
    left: int = 0
    # When it last changed in more than a clock or the like.
    edited_at: float = 0.0
    noise: str | None = None


class Value(Struct, array_like=True, frozen=True, gc=False):
    """A value that has left the page. Stays and absences are counted in fetches."""

    left_fetch: int
    stayed: int
    returns: int = 0
    away: int = 0


class Memory(Struct, array_like=True):
    habits: dict[int, Habit] = {}
    values: dict[int, Value] = {}
    # Hashes of the latest whole versions.
    versions: list[int] = []

    def noise(self, track: int) -> str | None:
        """Why a track's latest change was noise, if it was."""
        return habit.noise if (habit := self.habits.get(track)) else None


def latest(values: dict[int, Value], since_fetch: float) -> dict[int, Value]:
    """Without those that left before a fetch, or are past the cap. The oldest come first."""
    capped = islice(values.items(), max(len(values) - MOST_VALUES, 0), None)
    return dict(dropwhile(lambda entry: entry[1].left_fetch < since_fetch, capped))
