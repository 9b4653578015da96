"""The one error that input can cause."""

from typing import Literal

Reason = Literal[
    "not_json",
    "not_an_event",
    "missing_field",
    "bad_field",
    "bad_url",
    "bad_time",
    "bad_line",
    "future",
    "too_large",
    "too_complex",
    "internal",
]


class BadInput(ValueError):
    """An event that can't be used. `reason` is a fixed word and `message` says what to fix."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason: Reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message
