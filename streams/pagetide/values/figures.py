"""Figures: texts that are one number, such as a price, a count or a measure."""

import re
from functools import lru_cache
from math import isfinite

from pagetide.page import traits
from pagetide.values.numbers import Number, is_figure, read_numbers, with_raised

_LONGEST_STRUCK = 2000
# A number, perhaps with a unit such as %, km or °C.
_MEASURE = re.compile(
    r"[-−+~≈<>]? ?[\d.,'’ ٫٬，．]+(?:[eE][-+]?\d+)? ?(?:[%‰°µ/A-Za-z²³]{1,3}|km/h)?"
)
# The codes of ISO 4217 that prices are commonly given in, and a few others in use.
_CURRENCIES = frozenset(
    """AED ARS AUD BDT BGN BHD BOB BRL BTC BYN CAD CHF CLP CNY COP CRC CZK DKK DOP DZD EGP ETB ETH
    EUR GBP GEL GHS GTQ HKD HRK HUF IDR ILS INR IQD IRR ISK JOD JPY KES KRW KWD KZT LKR MAD MXN MYR
    NGN NOK NPR NTD NZD OMR PEN PHP PKR PLN QAR RMB RON RSD RUB SAR SEK SGD THB TND TRY TWD TZS UAH
    UGX USD UYU UZS VES VND XAF XOF ZAR""".split()
)
_CODE = re.compile(r"0\d")


def figure_of(
    text: str, block_traits: str = "", *, is_machine_written: bool = False
) -> Number | None:
    """Its one price, or its number if it holds no more than that and a unit.

    >>> [figure_of(text) for text in ("From NT$12,900", "4.5 km", "3 gifts", "2026-03-02", "0042")]
    [Number(value=12900.0, currency='NT$'), Number(value=4.5, currency=None), None, None, None]
    """
    if not is_figure(text):
        return None
    return _figure_of(as_shown(text, block_traits).strip(" |"), is_machine_written)


# A new value is the next change's old one.
@lru_cache(maxsize=4096)
def _figure_of(text: str, is_machine_written: bool) -> Number | None:
    is_measure = _MEASURE.fullmatch(text) and not _CODE.match(text)
    numbers = read_numbers(text, is_machine_written=is_machine_written)
    numbers = [
        Number(n.value) if n.currency and _is_no_currency(n.currency) else n for n in numbers
    ]
    found = [n for n in numbers if (n.currency or is_measure) and isfinite(n.value)]
    return found[0] if len(set(found)) == 1 else None


def _is_no_currency(word: str) -> bool:
    """Three capitals may as well be UTC or MPG."""
    return len(word) == 3 and word not in _CURRENCIES and bool(re.fullmatch("[A-Z]{3}", word))


def as_shown(text: str, block_traits: str) -> str:
    """Without what is struck out, and with raised cents set apart."""
    is_plain = traits.SPAN not in block_traits or traits.image(block_traits)
    for span in [] if is_plain else traits.spans(block_traits):
        if traits.STRUCK in span.formats and span.text:
            text = _without(text, span.text[:_LONGEST_STRUCK])
        elif traits.RAISED in span.formats:
            text = with_raised(text, span.text)
    return text


def _without(text: str, struck: str) -> str:
    """`struck` has no spaces. Where it can, it is taken for a whole number."""
    spelled = " ?".join(map(re.escape, struck))
    match = re.search(rf"(?<!\d){spelled}(?![.,]?\d)", text) or re.search(spelled, text)
    return f"{text[: match.start()]} | {text[match.end() :]}" if match else text
