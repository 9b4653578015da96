"""The live structs against the frozen ones, and the frozen ones against what was stored."""

import sqlite3
from contextlib import closing

import msgspec
import pytest
from msgspec import Struct, inspect
from msgspec.structs import astuple

from pagetide import Settings
from pagetide.analysis.saved import PAGES, SITES, Saved
from pagetide.engine.state import encoding, format2, format3, patches, schema
from pagetide.engine.state.encoding import RecordType, through_frozen
from tests.support import released, stored

LATEST = format3
RECORD_TYPES = {each.letter: each for each in vars(schema).values() if isinstance(each, RecordType)}
ADVICE = "This is stored by position: see “Changing what is stored” in docs/architecture.md"


def layout(type_):
    """All that decides how a type is stored, and the names that its fields are converted by."""
    match type_:
        case inspect.StructType(array_like=True):
            return [(each.name, layout(each.type), default(each)) for each in type_.fields]
        case inspect.StructType() | inspect.DictType(value_type=inspect.AnyType()):
            return "by name"
        case inspect.NamedTupleType():
            return "TupleType", [layout(each.type) for each in type_.fields]
        case inspect.TupleType():
            return "TupleType", list(map(layout, type_.item_types))
        case inspect.UnionType():
            return "UnionType", list(map(layout, type_.types))
        case inspect.LiteralType():
            return layout(inspect.type_info(type(type_.values[0])))
    inner = (part for part in astuple(type_) if isinstance(part, inspect.Type))
    return type(type_).__name__, list(map(layout, inner))


def default(field):
    if field.required:
        return "required"
    has_factory = field.default is msgspec.NODEFAULT
    return msgspec.to_builtins(field.default_factory() if has_factory else field.default)


def test_the_frozen_format_is_the_one_that_is_written():
    assert LATEST.__name__.endswith(f"format{encoding.FORMAT}")
    assert LATEST.RECORDS.keys() == RECORD_TYPES.keys()


@pytest.mark.parametrize("letter", RECORD_TYPES)
def test_no_stored_struct_has_changed(letter):
    live, frozen = RECORD_TYPES[letter].type, LATEST.RECORDS[letter]
    assert layout(inspect.type_info(live)) == layout(inspect.type_info(frozen)), ADVICE


@pytest.mark.parametrize(
    "fields",
    [
        [("b", int), ("a", int), ("c", list[int], [])],
        [("a", int), ("c", list[int], [])],
        [("a", int), ("b", float), ("c", list[int], [])],
        [("a", int), ("b", int), ("c", list[str], [])],
        [("a", int), ("b", int, 0), ("c", list[int], [])],
        [("a", int), ("b", int), ("c", list[int], []), ("d", int, 0)],
    ],
)
def test_any_change_to_a_nested_struct_is_noticed(fields):
    def nested(fields):
        inner = msgspec.defstruct("Inner", fields, array_like=True)
        outer = msgspec.defstruct("Outer", [("inner", dict[int, inner] | None)], array_like=True)
        return layout(inspect.type_info(outer))

    assert nested(fields) != nested([("a", int), ("b", int), ("c", list[int], [])])


def test_a_frozen_decoder_still_reads_a_struct_that_was_reordered_and_grew():
    class Later(Struct, array_like=True):
        price: float | None
        is_new: bool = True
        epoch: int = 0

    packed = schema.PUBLISHED_STATISTICS.pack(schema.PublishedStatistics(7, [0.5], 2.0))
    assert through_frozen(packed, format2.PublishedStatisticsV2, Later) == Later(2.0, True, 7)


@pytest.fixture(scope="module")
def records_of_format_2(tmp_path_factory):
    """Each record's letter and MessagePack, and whether the release wrote it."""
    folder = released.unpacked(released.ARCHIVES[0], tmp_path_factory.mktemp("released"))
    saved = Saved(folder / "analyze", Settings())
    with closing(sqlite3.connect(folder / "watch" / "engine.sqlite")) as db:
        watched = dict(db.execute("SELECT * FROM state"))
    stores = [dict(saved.entries(PAGES)), dict(saved.entries(SITES)), watched]
    return [
        (key[:1], patches.read(key, store.get)[1], store in stores)
        for store in (*stores, stored.load(2).entries, stored.load("2-pages").entries)
        for key in store
        if key[:1] in format2.RECORDS
    ]


def structs_in(value):
    if isinstance(value, Struct):
        yield type(value)
        value = astuple(value)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from structs_in(item)


def test_the_frozen_structs_are_what_the_release_stored(records_of_format_2):
    seen = set()
    for letter, packed, is_released in records_of_format_2:
        value = msgspec.msgpack.decode(packed, type=format2.RECORDS[letter])
        seen.update(structs_in(value))
        if is_released:
            assert msgspec.msgpack.decode(msgspec.msgpack.encode(value)) == msgspec.msgpack.decode(
                packed
            )
    only_sent = {format2.SiteReportV2, format2.SightingV2, format2.OutsideEditV2}
    frozen = {each for each in format2.Frozen.__subclasses__() if each.__name__.endswith("V2")}
    assert seen == frozen - only_sent


def test_a_record_that_has_only_grown_is_the_same_through_the_frozen_structs(records_of_format_2):
    for letter, packed, _ in (each for each in records_of_format_2 if each[0] != b"c"):
        live = RECORD_TYPES[letter].type
        direct = msgspec.msgpack.decode(packed, type=live)
        assert through_frozen(packed, format2.RECORDS[letter], live) == direct
