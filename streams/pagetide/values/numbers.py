"""Reading numbers as pages write them.

price-parser is not used: it drops the sign, and reads 0.125 as 125 and $3.459 as 3459.
"""

import re
import unicodedata
from functools import lru_cache

from msgspec import Struct

# Arabic and full-width separators, and the apostrophes and minus signs in use.
_PLAIN = str.maketrans("٫٬，．’−－", ".,,.'--")
_NOT_PLAIN = re.compile(f"[{''.join(map(chr, _PLAIN))}]")
_NUMBER = re.compile(
    r"(?=[-.\d])(?P<sign>(?<![\w%)-])-(?:[A-Z]{0,3}[$€£¥] ?|[A-Z]{3} |[^\w\s.,-])?)?"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
)
_MACHINE_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d{1,3})?)(?: ([A-Z]{3}))?", re.IGNORECASE)
_CURRENCY_WORD = re.compile(
    r"(?<![a-zA-Z])(?:[A-Z]{3}|[KB]D|kr|zł|Kč|Ft|Rs|(?i:euros?|dollars?)|руб)\b|[元円원]"
)
_COUNTRY = re.compile(r"(?<![A-Za-z])[A-Z]{1,3}$")
_SIGN_AS_POINT = re.compile(r"(?<![\d.,$€£])(\d{1,9})([$€£])(\d\d)(?![.,]?\d)")
# Fuel and power are priced to a tenth of a cent, and these currencies have 1,000 small units.
_PER_MEASURE = re.compile(
    r" ?(?:[$€£]|EUR|USD|GBP|CHF)? ?(?:/|per |pro |le ) ?"
    r"(?:gal|l|lit[er]+|ltr|kwh|kg|therm|gallon)\b",
    re.I,
)
_IN_THOUSANDTHS = ("KWD", "BHD", "OMR", "JOD", "TND", "LYD", "KD", "BD")
_LONGEST = 40
_LONGEST_FIGURE = 120


class Number(Struct, frozen=True, gc=False):
    """`currency` is the sign or word beside it, as written."""

    value: float
    currency: str | None = None


def read_numbers(text: str, *, is_machine_written: bool = False) -> list[Number]:
    """A dot or comma before exactly three digits parts thousands, unless a program wrote it.

    >>> [n.value for t in ("1.299,00 €", "$1,299.00", "1 299", "₹1,29,900", "-0.125", "١٢٣٫٥")
    ...  for n in read_numbers(t)]
    [1299.0, 1299.0, 1299.0, 129900.0, -0.125, 123.5]
    >>> [read_numbers(t)[0].value for t in ("$3.459/gal", "1,689 €/l", "KWD 11.750", "-R$ 2,00")]
    [3.459, 1.689, 11.75, -2.0]
    """
    if is_machine_written and (plain := _MACHINE_NUMBER.fullmatch(text)):
        return [Number(float(plain[1]), plain[2] if (plain[2] or "").isupper() else None)]
    text, found = text.translate(_PLAIN) if _NOT_PLAIN.search(text) else text, []
    if _SIGN_AS_POINT.search(text):
        text = _SIGN_AS_POINT.sub(r"\2\1,\3", text)
    for match in _NUMBER.finditer(text):
        start, stop = match.span("digits")
        currency = _currency(text[max(start - 5, 0) : start], text[stop : stop + 9])
        is_fine = currency in _IN_THOUSANDTHS or (
            text[start + 1 : start + 2] in ".," and _PER_MEASURE.match(text, stop) is not None
        )
        if stop - start <= _LONGEST and (value := _value(match["digits"], is_fine)) is not None:
            found.append(Number(-value if match["sign"] else value, currency))
    return found


def is_figure(text: str) -> bool:
    """Whether a text is short and has a digit."""
    return len(text) <= _LONGEST_FIGURE and any(map(str.isdigit, text))


def with_raised(text: str, raised: str) -> str:
    """Sets superscript digits apart from the number that they follow: two are its cents.

    >>> with_raised("$4599", "99"), with_raised("1.29900 €", "00"), with_raised("$45.501", "1")
    ('$45.99', '1.299,00 €', '$45.50')
    """

    def mended(match: re.Match[str]) -> str:
        if len(raised) != 2 or re.search(r"[.,]\d\d?$", match[1]):
            return match[1]  # a footnote
        return f"{match[1]}{',' if '.' in match[1] else '.'}{raised}"

    pattern = rf"(?<![\d.,])(\d(?:[\d.,]*\d)?) ?{raised}(?![.,]?\d)"
    return re.sub(pattern, mended, text, count=1) if raised.isdecimal() else text


@lru_cache(maxsize=4096)
def _value(digits: str, is_fine: bool) -> float | None:
    """None for what is no number, such as a date or a version. One that `is_fine` may have three
    decimals."""
    if digits.isdecimal():
        return float(digits)
    is_grouped = " " in digits or "'" in digits
    digits = digits.replace(" ", "").replace("'", "")
    separators, groups = re.findall("[.,]", digits), re.split("[.,]", digits)
    if not separators:
        return float(digits)
    is_thousands = len(groups[-1]) == 3 and 0 < len(groups[0]) <= 3 and int(groups[0]) > 0
    has_decimals = len(set(separators)) > 1 or (
        len(separators) == 1 and (is_grouped or is_fine or not is_thousands)
    )
    whole = groups[:-1] if has_decimals else groups
    if len(whole) > 1 and (len(whole[-1]) != 3 or any(len(g) not in (2, 3) for g in whole[1:])):
        return None
    return float(f"0{''.join(whole)}.{groups[-1] if has_decimals else 0}")


@lru_cache(maxsize=4096)
def _currency(before: str, after: str) -> str | None:
    before, after = before.rstrip(" ."), after.lstrip(" ,.-")
    if before and unicodedata.category(before[-1]) == "Sc":
        country = _COUNTRY.search(before, 0, len(before) - 1)
        return (country[0] if country else "") + before[-1]
    if after and unicodedata.category(after[0]) == "Sc":
        return after[0]
    for word in _CURRENCY_WORD.finditer(before):
        if word.end() == len(before):
            return word[0]
    return first[0] if (first := _CURRENCY_WORD.match(after)) else None
