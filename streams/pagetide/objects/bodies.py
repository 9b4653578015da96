"""Bodies that travel by reference: a fetch names an object, and the store has its bytes."""

import hashlib
import os
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from pagetide.model.errors import BadInput
from pagetide.model.events import Fetch
from pagetide.model.limits import MAX_BODY_BYTES, MIB
from pagetide.objects.store import ObjectStore, is_place

# A body up to this size fits a topic with Kafka's defaults, even in base64.
INLINE_BYTES = MIB // 2
# An object so named is text, whatever charset the page itself declares.
_TEXT = ".utf8"
_LONGEST_NAME, _LONGEST_PART = 1024, 255


class BodyStoreDown(Exception):
    """The store can't be reached or used for now. That says nothing of the object."""


class Bodies:
    """Raises ValueError for a place that can't be one. Its calls block."""

    def __init__(self, place: str | Path) -> None:
        if not is_place(str(place)):
            raise ValueError("must be a folder, or a URL such as s3://bucket/bodies")
        if not find_spec("obstore"):
            raise ValueError("needs pagetide's extra [bodies]")
        self._store = store = ObjectStore(place, "bodies", BodyStoreDown)
        self._prefix = str(store.folder or store.place).rstrip("/") + "/"

    def by_reference(self, fetch: Fetch) -> Fetch:
        """The fetch, with its body in the store if that is large. Equal bodies share an object."""
        data = fetch.body.encode() if isinstance(fetch.body, str) else fetch.body
        if len(data) <= INLINE_BYTES or not 200 <= fetch.status < 300:
            return fetch
        digest = hashlib.sha256(data).hexdigest()
        name = f"{digest[:2]}/{digest}{_TEXT * isinstance(fetch.body, str)}"
        with self._store.using(may_create=True) as store:
            store.put(name, data)
        return replace(fetch, body="", body_ref=name)

    def read(self, reference: str) -> str | bytes:
        """Raises BadInput if the store has no such body, and BodyStoreDown if it can't say."""
        name = self._name(reference)
        with self._store.using() as store:
            try:
                found = store.get(name) if self._is_own_file(name) else None
            except FileNotFoundError as error:
                if "NoSuchBucket" in str(error):
                    raise OSError("there is no such bucket") from None
                found = None
            size = found.meta["size"] if found else 0
            data = bytes(found.bytes()) if found and size <= MAX_BODY_BYTES else b""
        if found is None:
            raise BadInput("bad_field", f"body_ref: {self._prefix} has no object {name!r:.200}")
        if size > MAX_BODY_BYTES:
            raise BadInput("too_large", f"the body has {size} bytes, over {MAX_BODY_BYTES}")
        return data.decode(errors="replace") if name.endswith(_TEXT) else data

    def _name(self, reference: str) -> str:
        name = reference.removeprefix(self._prefix)
        parts = name.split("/")
        if {"", ".", ".."} & {*parts} or "\\" in name or not name.isprintable():
            raise BadInput("bad_field", f"body_ref must name an object under {self._prefix}")
        longest = max(len(part.encode()) for part in parts) if self._store.folder else 0
        if len((self._prefix + name).encode()) > _LONGEST_NAME or longest > _LONGEST_PART:
            raise BadInput("too_large", "body_ref is longer than an object's name can be")
        return name

    def _is_own_file(self, name: str) -> bool:
        """A link may lead out of the folder. A folder that is gone may be a disk not mounted."""
        if (folder := self._store.folder) is None:
            return True
        root, path = folder.resolve(strict=True), Path(os.path.realpath(folder / name))
        return path.is_relative_to(root) and path.is_file()


def with_body(fetch: Fetch, body: str | bytes) -> Fetch:
    return replace(fetch, body=body, body_ref=None)
