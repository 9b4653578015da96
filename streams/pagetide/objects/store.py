"""One way to a folder or a bucket, for all that pagetide keeps there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from obstore.store import LocalStore, S3Store

_BUCKET = re.compile(r"s3://[a-z0-9][a-z0-9._-]*(?:/[^?#@]*)?")
_TIMEOUT = timedelta(seconds=10)


def is_place(place: str) -> bool:
    return "://" not in place or bool(_BUCKET.fullmatch(place))


class ObjectStore:
    """Any failure is raised as `problem`, with one line that names `what` is kept at `place`."""

    def __init__(self, place: str | Path, what: str, problem: type[Exception]) -> None:
        self.place, self._what, self._problem = str(place), what, problem
        self.folder = None if "://" in self.place else Path(place).absolute()
        self._opened: LocalStore | S3Store | None = None

    @contextmanager
    def using(self, may_create: bool = False) -> Iterator["LocalStore | S3Store"]:
        """The store's calls block. Any thread may make them."""
        from obstore.exceptions import BaseError
        from obstore.store import LocalStore, S3Store

        try:
            if self.folder and may_create:
                # What is kept may be from behind a login.
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if self._opened is None and self.folder:
                self._opened = LocalStore(self.folder, automatic_cleanup=True)
            elif self._opened is None:
                self._opened = S3Store.from_url(
                    self.place,
                    client_options={"timeout": _TIMEOUT, "allow_http": True},
                    retry_config={"max_retries": 2, "retry_timeout": _TIMEOUT},
                )
            yield self._opened
        except (BaseError, OSError, ValueError) as error:
            why = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise self._problem(f"can't use the {self._what} in {self.place}: {why:.300}") from None
