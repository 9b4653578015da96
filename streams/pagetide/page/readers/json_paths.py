"""JSONPath selectors, by RFC 9535."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from pagetide.model.limits import MAX_ELEMENTS
from pagetide.page.snapshot import BODY, ITEM, Scope, Snapshot
from pagetide.page.text import mended
from pagetide.page.tree import Tree

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathQuery

Location = tuple[str | int, ...]
_LEAST_STEPS, _MOST_STEPS = 100_000, 3_000_000
_COPIES_IN_STEP = 50


def is_json_path(selector: str) -> bool:
    return selector.startswith("$")


@lru_cache(maxsize=1024)
def compile_path(path: str) -> "JSONPathQuery":
    """Raises ValueError."""
    import jsonpath_rfc9535  # few deployments need it

    environment = jsonpath_rfc9535.JSONPathEnvironment()
    # Their regular expressions would have no limit on time. A rule's `text` has one.
    for name in ("match", "search"):
        del environment.function_extensions[name]
    try:
        return environment.compile(path)
    except jsonpath_rfc9535.JSONPathError as error:
        raise ValueError(f"not a JSONPath that pagetide takes: {error}") from None


class TooSlow(Exception):
    pass


class Search:
    """Searches one document of `size` bytes. Each path has a number of steps in proportion to
    that, and not a time, so that results are the same on any machine. One that needs more finds
    nothing, and is added to `slow`."""

    def __init__(self, size: int, slow: set[str]) -> None:
        self._steps, self._slow = min(_LEAST_STEPS + size, _MOST_STEPS), slow
        self._meters: dict[str, _Meter] = {}

    def locations(self, path: str, value: Any) -> set[Location]:
        from jsonpath_rfc9535 import JSONPathError

        meter = self._meters.setdefault(path, _Meter(self._steps))
        try:
            found = compile_path(path).finditer(meter.wrapped(value))
            return {node.location for node in islice(found, MAX_ELEMENTS)}
        except TooSlow:
            self._slow.add(path)
        except (JSONPathError, RecursionError):
            pass  # the document is nested too deeply to search
        return set()


class _Meter:
    """The library has no limit of its own, so each container that it opens is counted."""

    def __init__(self, steps: float) -> None:
        self._left = steps

    def wrapped(self, value: Any) -> Any:
        if not isinstance(value, dict | list):
            return value
        self.spend(1 + len(value) / _COPIES_IN_STEP)
        container = _Object(value) if isinstance(value, dict) else _Array(value)
        container.meter = self
        return container

    def spend(self, steps: float) -> None:
        self._left -= steps
        if self._left < 0:
            raise TooSlow


class _Object(dict[str, Any]):
    meter: _Meter

    def __getitem__(self, key: str) -> Any:
        return self.meter.wrapped(super().__getitem__(key))

    def items(self) -> Any:
        self.meter.spend(len(self))
        return [(key, self.meter.wrapped(value)) for key, value in super().items()]


class _Array(list[Any]):
    meter: _Meter

    def __getitem__(self, index: Any) -> Any:
        return self.meter.wrapped(super().__getitem__(index))

    def __iter__(self) -> Iterator[Any]:
        self.meter.spend(len(self))
        return map(self.meter.wrapped, super().__iter__())


def scope_in(page: Snapshot, found: set[Location]) -> Scope:
    """The blocks of a JSON document at or under these locations."""
    tree, scope = Tree(page), Scope()
    for location in found:
        node: int | None = BODY
        for step in location:
            node = None if node is None else _child(tree, node, step)
        scope.update((block, []) for block in (() if node is None else tree.blocks(node)))
    return dict(sorted(scope.items()))


def _child(tree: Tree, node: int, step: str | int) -> int | None:
    tag, index = (ITEM, step) if isinstance(step, int) else (f".{mended(step)}", 0)
    alike = tree.children_by(node, kind=False).get(tag, [])
    return alike[index] if -len(alike) <= index < len(alike) else None
