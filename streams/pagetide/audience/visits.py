"""What one visit is: a robot's, a quick return from the same site, or a revisit."""

import re
from functools import lru_cache

from pagetide.audience.gaps import LAST_FAST_BIN, edges
from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url

# What robots call themselves in general. The crawler-user-agents list has the others by name.
_ROBOT = re.compile(
    r"(?<!cu)bot\b|bot[/_-]|crawl|spider|slurp|scrap[ey]|archiver|fetcher|feed|rss|monitor|uptime"
    r"|pingdom|health-?check|kube-probe|headless|phantomjs|lighthouse|preview|externalhit|nutch"
    r"|mediapartners|\+https?://|^(?:curl|wget|python|java|go-http|libwww|apache-http|axios|node"
    r"|ruby|php|perl|postman)",
    re.IGNORECASE,
)
# That list also matches these, which people send: an Android build's id, the browser inside
# Facebook's app, and the HTTP client of most Android apps.
_NO_SIGN = re.compile(r"Build/[\w.]+|MetaIAB Facebook|^okhttp/")
_QUICK_S = edges(LAST_FAST_BIN)[1]
_READ_LENGTH = 512


def is_robot(user_agent: str) -> bool:
    """
    >>> is_robot("Mozilla/5.0 (compatible; Googlebot/2.1)"), is_robot("Mozilla/5.0 Firefox/140.0")
    (True, False)
    """
    return _is_robot(user_agent[:_READ_LENGTH])


@lru_cache(maxsize=4096)
def _is_robot(user_agent: str) -> bool:
    if _ROBOT.search(user_agent):
        return True
    from crawleruseragents import is_crawler  # it reads its list, which few commands need

    return bool(is_crawler(_NO_SIGN.sub("", user_agent)))


def is_pogo(url: str, referrer: str | None, gap_s: float) -> bool:
    """Whether a visit is a quick return from another page of the same site."""
    if not referrer or gap_s >= _QUICK_S:
        return False
    try:
        other = canonical_url(referrer)
    except BadInput:
        return False
    return other != url and _site(other) == _site(url)


def _site(url: str) -> str:
    return url.split("/", 3)[2].removeprefix("www.")
