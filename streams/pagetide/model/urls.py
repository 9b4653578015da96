"""Canonical URLs: the one name by which a page is keyed, stored and reported."""

import re
from functools import lru_cache

from ada_url import URL

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_URL_LENGTH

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


def canonical_url(url: str) -> str:
    """The WHATWG form of `url` without fragment, credentials, tracking parameters or session ids.

    >>> canonical_url("HTTPS://me:pw@Example.org:443/a/../deals?utm_source=x&page=2#top")
    'https://example.org/deals?page=2'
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
    address, _, query = parsed.href.partition("#")[0].partition("?")
    if ";" in address and (bare := _SESSION_IN_PATH.sub("", address)) != address:
        address = URL(bare).href  # what is left may be a dot segment
    kept = "&".join(part for part in query.split("&") if part and not _NOT_THE_PAGE.fullmatch(part))
    return f"{address}?{kept}" if kept else address
