"""Write the engine's table of time phrases from CLDR: `python -m scripts.time_phrases`.

The table is shipped, and not read through Babel at run time, because a page seldom says its
language, and because all workers must agree whichever Babel they have.
"""

import json
from pathlib import Path
from typing import Any

from babel import Locale

from pagetide.page.text import tidy

TABLE = Path(__file__).parents[1] / "streams/pagetide/values/data/time_phrases.json"
LANGUAGES = (
    "af am ar az be bg bn bs ca cs cy da de el en en_GB es es_MX et eu fa fi fil fr fr_CA ga gl gu "
    "he hi hr hu hy id is it ja ka kk km kn ko lt lv mk ml mn mr ms my nb ne nl pa pl pt pt_PT ro "
    "ru si sk sl sq sr sr_Latn sv sw ta te th tr uk ur uz vi zh zh_Hant"
).split()
UNIT_SECONDS = {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": 86_400,
    "week": 604_800,
    "month": 2_592_000,
    "year": 31_536_000,
}
_COUNTS = {"one": 1, "two": 2}


def _plain(phrase: str) -> str:
    return tidy(phrase).lower().replace("{0}", "#").rstrip(".")


def phrases_of(language: str) -> dict[str, Any]:
    """`ages` and `durations` give the unit's seconds for a pattern, in which # is the number.
    `named` gives the count and the unit of an age that has no number."""
    locale = Locale.parse(language)
    ages, durations, named = {}, {}, {}
    for unit, seconds in UNIT_SECONDS.items():
        for width in ("", "-short", "-narrow"):
            field = locale._data["date_fields"][unit + width]
            for plural, pattern in field.get("past", {}).items():
                if "{0}" not in pattern:
                    named[_plain(pattern)] = [_COUNTS.get(plural, 1), seconds]
                elif not pattern.startswith(("-", "−")):
                    ages[_plain(pattern)] = seconds
        for offset, name in locale._data["date_fields"][unit].get("relative", {}).items():
            if offset < 0 or (offset == 0 and unit in ("second", "day")):
                named[_plain(name)] = [-offset, max(seconds, 60)]
        for patterns in locale._data["unit_patterns"][f"duration-{unit}"].values():
            for plural, pattern in patterns.items():
                if plural != "per" and pattern.startswith("{0}"):
                    durations[_plain(pattern)] = seconds
    months, weekdays = {}, set()
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            months |= {_plain(name): n for n, name in locale.months[context][width].items()}
            weekdays |= set(map(_plain, locale.days[context][width].values()))
    return {
        "ages": ages,
        "durations": durations,
        "named": named,
        "months": {name: n for name, n in months.items() if not any(map(str.isdigit, name))},
        "weekdays": sorted(weekdays),
    }


def table() -> str:
    """One line for each language."""
    lines = (
        f'"{language}": {json.dumps(phrases_of(language), ensure_ascii=False, sort_keys=True)}'
        for language in LANGUAGES
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    TABLE.write_text(table(), "utf-8")
