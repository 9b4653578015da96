"""Text as a reader sees it, and its words."""

import re
import unicodedata
from html import unescape

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
# Soft hyphen, zero-width space, word joiner, byte order mark and direction marks draw nothing.
_UNSEEN = re.compile("[\xad\u200b\u2060\ufeff\u200e\u200f]")
# Marks are neither letters nor ASCII, and trying for just that is quick.
_MANY_MARKS = re.compile(r"[^\w\x00-\u02ff\u034f]{256}")
_MARKUP = re.compile(r"</[a-zA-Z]\w*>|<(?:br|hr|p)\s?/?>|<[a-zA-Z]\w* [\w-]+=|&#?\w{2,6};")
_TAG = re.compile(r"</?([a-zA-Z]\w*)(?:[\s/][^<>]*)?>")
_CUT_TAG = re.compile(r"…[^<>…]*[\"'/]>|</?[a-zA-Z][^<>…]*…")
_INLINE = frozenset("a b em i span strong sub sup u".split())


def tidy(text: str) -> str:
    r"""NFC, with single spaces and without characters that draw nothing.

    >>> tidy(" 14\xa0days,\n  cafe\u0301\u200b ")
    '14 days, café'
    """
    return spaced(text) if text.isascii() else normalized(spaced(text))


def spaced(text: str) -> str:
    """As `tidy`, but not in NFC."""
    return " ".join((text if text.isascii() else _UNSEEN.sub("", text)).split())


def normalized(text: str) -> str:
    """In NFC. Sorting a run of combining marks takes time with the square of its length. So long
    runs are parted by a joiner that draws nothing, as in Unicode's stream-safe format."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub("\\g<0>\u034f", text))


def mended(text: str) -> str:
    """Without halves of surrogate pairs, which JSON can spell but UTF-8 can't."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def split_words(text: str) -> list[str]:
    """
    >>> split_words("iPhone 15 手機 $990")
    ['iPhone', '15', '手', '機', '$990']
    """
    if text.isascii() or not _HAS_UNSPACED.search(text):
        return text.split()
    return _WORD.findall(text)


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def without_markup(value: str) -> str:
    """A value of JSON or XML as it reads, if it holds HTML. It may have been cut inside a tag.

    >>> without_markup('… ef="/a">Fish</a> &amp; <b>chips</b><br>for 2 < 3 <a hr…')
    '… Fish & chips for 2 < 3 …'
    """
    if not (("<" in value or "&" in value) and _MARKUP.search(value)):
        return value
    bare = _TAG.sub(lambda tag: "" if tag[1] in _INLINE else " ", value)
    return " ".join(unescape(_CUT_TAG.sub(" … ", bare)).split())


def title_parts(title: str) -> list[str]:
    """
    >>> title_parts("Fares | Ferry Ltd")
    ['Fares', 'Ferry Ltd']
    """
    return re.split(r" [-–—|·•:»/] |: |｜", title)
