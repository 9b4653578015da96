"""What a user can set about the engine."""

from math import inf

from msgspec import Struct

from pagetide.model.times import DAY, HOUR, MINUTE

DEFAULT_VISITOR_KEY = "pagetide-default-key-is-no-secret"
EMITTABLE = ("items", "passages")
# The largest passage fits any topic that a worker accepts, so none is ever cut.
LEAST_PASSAGE_SIZE, MOST_PASSAGE_SIZE = 100, 8000
LEAST_PROFILE_EVERY_S = 30.0


class Settings(Struct, frozen=True, kw_only=True):
    """The engine's settings. Durations are seconds, and `rules` is the text of a rules file.
    With `keep_versions_s`, `worker` and `analyze` keep each page's versions for that long.
    `emit` names the further kinds of record to give: `("items", "passages")`. Without `outlines`,
    `worker` and `analyze` give none. A worker's profiles are at most `profile_every_s` behind."""

    horizon_s: float = 35 * DAY
    forget_after_s: float = 180 * DAY
    max_future_s: float = HOUR
    visitor_key: str = DEFAULT_VISITOR_KEY
    rules: str = ""
    recrawl_budget: float | None = None
    recrawl_min_s: float = 5 * MINUTE
    recrawl_max_s: float = 30 * DAY
    keep_versions_s: float = 0.0
    emit: tuple[str, ...] = ()
    outlines: bool = True
    profile_every_s: float = LEAST_PROFILE_EVERY_S
    passage_size: int = 1500

    def __post_init__(self) -> None:
        for name in ("horizon_s", "forget_after_s", "recrawl_min_s", "recrawl_budget"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ValueError(f"{name} must be above 0")
        if self.recrawl_max_s < self.recrawl_min_s:
            raise ValueError("recrawl_max_s must not be under recrawl_min_s")
        if not self.keep_versions_s >= 0:
            raise ValueError("keep_versions_s must not be under 0")
        if not LEAST_PROFILE_EVERY_S <= self.profile_every_s < inf:
            raise ValueError(f"profile_every_s must be at least {LEAST_PROFILE_EVERY_S:g} s")
        if not set(self.emit) <= set(EMITTABLE):
            raise ValueError(f"emit must be a tuple of some of {EMITTABLE}, not {self.emit!r}")
        if not LEAST_PASSAGE_SIZE <= self.passage_size <= MOST_PASSAGE_SIZE:
            raise ValueError(f"passage_size must be {LEAST_PASSAGE_SIZE} to {MOST_PASSAGE_SIZE}")
        if not self.visitor_key:
            raise ValueError("visitor_key must not be empty")

    def __repr__(self) -> str:
        shown = (name for name in self.__struct_fields__ if name != "visitor_key")
        return f"Settings({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"
