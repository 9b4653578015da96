"""Telling a fault in the engine's own code from bad input and from a failing store."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import extract_tb

from pagetide.engine.state.records import StoreFailure
from pagetide.engine.state.store import NewerFormat
from pagetide.model.errors import BadInput


def explain(error: Exception) -> BaseException:
    """The error for the driver: the store's own, or BadInput."""
    if isinstance(error, StoreFailure):
        return error.__cause__ or error
    if isinstance(error, BadInput | NewerFormat):
        return error
    # Its own message might quote a visitor's id, so only its kind and place are told.
    place = extract_tb(error.__traceback__)[-1]
    fault = BadInput("internal", f"a fault in pagetide: {type(error).__name__} in {place.name}")
    fault.__cause__ = error
    return fault


@contextmanager
def store_errors() -> Iterator[None]:
    try:
        yield
    except StoreFailure as failure:
        raise explain(failure) from None
