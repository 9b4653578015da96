"""Canonical URLs: the one name by which a page is keyed, stored and reported. And their sites."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from ada_url import URL, HostType

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_URL_LENGTH

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

# Changing either pattern renames pages, and so strands their stored state.
_NOT_THE_PAGE = re.compile(
    r"""(?: utm_[^=]* | gclid | gclsrc | gbraid | wbraid | gad_source | gad_campaignid | dclid
          | fbclid | msclkid | yclid | twclid | ttclid | igshid | srsltid | li_fat_id
          | mc_cid | mc_eid | mkt_tok | _ga | _gl | _hsenc | _hsmi | mtm_[^=]* | pk_campaign
          | pk_kwd | jsessionid | phpsessid | aspsessionid[a-z]* | sessid
          | cfid | cftoken | oscsid | zenid ) (?:=.*)?
        | sid=[0-9a-f]{32}  # a short sid is often a story or a section
        | session_?id (?!=[0-9]{1,9}$) (?:=.*)?  # and a short number a talk or a sitting""",
    re.IGNORECASE | re.VERBOSE,
)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid|sessionid)=[^/;]*", re.IGNORECASE)
_ROUTE = re.compile(r"[/!]+[^/!?]")


def canonical_url(url: str) -> str:
    """The WHATWG form of `url` without anchor, credentials, tracking parameters or session ids.
    A fragment that begins with `/` or `!` is a script's route to another page, and stays.

    >>> canonical_url("HTTPS://me:pw@Example.org:443/a/../deals?utm_source=x&page=2#top")
    'https://example.org/deals?page=2'
    >>> canonical_url("https://example.org/#/terms"), canonical_url("https://example.org/#/")
    ('https://example.org/#/terms', 'https://example.org/')
    """
    if len(url) > MAX_URL_LENGTH or len(canonical := _canonical(url)) > MAX_URL_LENGTH:
        raise BadInput("too_large", f"url is longer than {MAX_URL_LENGTH} characters")
    return canonical


@lru_cache(maxsize=4096)
def _canonical(url: str) -> str:
    try:
        parsed = URL(url)
    except ValueError:
        parsed = None
    if parsed is None or parsed.protocol not in ("http:", "https:"):
        raise BadInput("bad_url", f"url must be an absolute http or https URL, not {url!r:.100}")
    if parsed.username or parsed.password:
        parsed.username = parsed.password = ""
    document, _, fragment = parsed.href.partition("#")
    address, _, query = document.partition("?")
    if ";" in address and (bare := _SESSION_IN_PATH.sub("", address)) != address:
        address = URL(bare).href  # what is left may be a dot segment
    route = f"#{_with_query(*fragment.partition('?')[::2])}" if _ROUTE.match(fragment) else ""
    return _with_query(address, query) + route


def _with_query(address: str, query: str) -> str:
    kept = "&".join(part for part in query.split("&") if part and not _NOT_THE_PAGE.fullmatch(part))
    return f"{address}?{kept}" if kept else address


@lru_cache(maxsize=4096)
def site_of(url: str) -> str:
    """The registrable domain by the Public Suffix List, or else the host.

    >>> site_of("https://shop.example.co.uk/a"), site_of("http://127.0.0.1:8000/")
    ('example.co.uk', '127.0.0.1:8000')
    """
    parsed = URL(url)
    is_name = parsed.host_type == HostType.DEFAULT
    return (is_name and _suffixes().privatesuffix(parsed.hostname)) or parsed.host


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
