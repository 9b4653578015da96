"""A command's data folder, and the SQLite files in it."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class FolderProblem(Exception):
    """Why a folder can't be used, in one line."""


@contextmanager
def locked(folder: Path, mode: int = 0o700) -> Iterator[None]:
    """Create the folder, and keep other processes out. The lock ends with ours, however we end."""
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
    except OSError as error:
        raise FolderProblem(f"can't write {folder}: {error.strerror}") from None
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FolderProblem(
                f"another pagetide is using {folder}: stop it, or choose another folder"
            ) from None
        yield
    finally:
        os.close(descriptor)


def open_private_database(path: Path, *schemas: str) -> sqlite3.Connection:
    """One that only its owner can read. SQLite gives its other files the same mode."""
    try:
        path.touch(0o600)
        path.chmod(0o600)
    except OSError as error:
        raise FolderProblem(f"can't write {path}: {error.strerror}") from None
    db = open_database(path, *schemas)
    db.execute("PRAGMA secure_delete = FAST")
    return db


def open_database(path: Path, *schemas: str) -> sqlite3.Connection:
    """`schemas` has the statements that make each format of the one before. A commit survives a
    kill; a power cut may undo the last ones."""
    version = len(schemas)
    try:
        db = sqlite3.connect(path, timeout=60, check_same_thread=False)
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > version:
            db.close()
            raise FolderProblem(
                f"{path} has format {found}, and this release reads up to {version}: "
                "upgrade pagetide"
            )
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        if missing := "; ".join(schemas[found:]):
            db.executescript(f"BEGIN; {missing}; PRAGMA user_version = {version}; COMMIT;")
    except sqlite3.Error as error:
        raise FolderProblem(f"can't open {path}: {error}") from None
    return db
