"""What a change of schema would break."""

from collections.abc import Iterator

from schemas.shapes import EVENT_NAMES, Schema

_REMARKS = {"$schema", "title", "description"}
_LIMITS = {"maxLength": 1, "maxItems": 1, "maximum": 1, "minLength": -1, "minimum": -1}
_STRUCTURE = {"type", "enum", "properties", "required", "items", "additionalProperties"}


def breaking_changes(old: dict[str, Schema], new: dict[str, Schema]) -> list[str]:
    """Every event that was valid must stay so, and every new record must fit its old schema."""
    found = []
    for name, before in old.items():
        if name not in new:
            found.append(f"{name}: removed")
        else:
            found += _compare(before, new[name], name, is_event=name in EVENT_NAMES)
    return found


def _compare(old: Schema, new: Schema, path: str, is_event: bool) -> Iterator[str]:
    # What a writer may write must be among what a reader accepts.
    written, accepted = (old, new) if is_event else (new, old)
    if len(_choices(written)) == len(_choices(accepted)) == 1:
        yield from _compare_one(_choices(old)[0], _choices(new)[0], path, is_event)
        return
    for choice in _choices(written):
        pairs = ((choice, other) if is_event else (other, choice) for other in _choices(accepted))
        problems = [list(_compare_one(*pair, path, is_event)) for pair in pairs]
        yield from min(problems, key=lambda found: (f"{path}: type changed" in found, len(found)))


def _choices(schema: Schema) -> list[Schema]:
    if "type" not in schema:
        return list(schema.get("anyOf", [schema]))
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    return [schema | {"type": kind} for kind in types]


def _compare_one(old: Schema, new: Schema, path: str, is_event: bool) -> Iterator[str]:
    written, accepted = (old, new) if is_event else (new, old)
    types = written.get("type"), accepted.get("type")
    if types[0] != types[1] and types != ("integer", "number"):
        yield f"{path}: type changed"
        return
    if "enum" in accepted and any(v not in accepted["enum"] for v in written.get("enum", [...])):
        yield f"{path}: values changed"
    for name in set(accepted.get("required", ())) - set(written.get("required", ())):
        if is_event or name in new["properties"]:
            yield f"{path}.{name}: {'now required' if is_event else 'may be missing'}"
    for name, before in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from _compare(before, new["properties"][name], f"{path}.{name}", is_event)
        else:
            yield f"{path}.{name}: removed"
    for key in ("items", "additionalProperties"):
        if key in old or key in new:
            yield from _compare(old.get(key) or {}, new.get(key) or {}, f"{path}[]", is_event)
    for key in sorted(accepted.keys() - _REMARKS - _STRUCTURE):
        if key in _LIMITS and key in written:
            if (accepted[key] - written[key]) * _LIMITS[key] < 0:
                yield f"{path}: {key} changed"
        elif key == "anyOf" and key in written:
            if any(choice not in accepted[key] for choice in written[key]):
                yield f"{path}: {key} changed"
        elif written.get(key) != accepted[key]:
            yield f"{path}: {key} changed"
