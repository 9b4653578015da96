"""What the names in a header, or the keys of an object, stand for."""

import re
from functools import lru_cache
from typing import NamedTuple

# For each role its names, the best first, without case, spaces or punctuation.
_NAMES = {
    "url": """url pageurl fullurl requesturl httprequestrequesturl requesturi clientrequesturi csuri
        csuristem uri requestpath urloriginal urlpath pagelocation page link href webpage pagepath
        path location address""",
    "fetched_at": """fetchedat fetched fetchtime fetchdate fetchtimestamp fetchedon crawledat
        crawled crawltime crawldate crawltimestamp capturedat capturetime scrapedat retrievedat
        downloadedat""",
    "visited_at": """visitedat visited visittime visitdate visittimestamp visitedon viewedat
        viewtime accessedat accesstime""",
    "time": """startutc edgestarttimestamp timestamp datetime dateandtime timeiso8601 timelocal
        requesttimestamp ts msec eventtime eventtimestamp time localtime timeofday createdat
        when at""",
    "date": "date day eventdate datelocal",
    "timezone": "timezone tz utcoffset",
    "body": "body html pagehtml rawhtml responsebody pagecontent content pagesource text",
    "body_base64": "bodybase64 bodyb64 htmlbase64 contentbase64",
    "body_ref": "bodyref",
    "status": """status statuscode httpstatus httpstatuscode responsecode responsestatus scstatus
        downstreamstatus edgeresponsestatus httprequeststatus httpresponsestatuscode elbstatuscode
        httpcode""",
    "outcome": "response code",
    "content_type": "contenttype mimetype mime mediatype",
    "response_type": """sccontenttype senthttpcontenttype respheaderscontenttype
        downstreamcontenttype""",
    "truncated": "truncated istruncated",
    "category": "category",
    "error": "error",
    "rendered": "rendered",
    "authenticated": "authenticated",
    "meta": "meta",
    "forget": "forget",
    "visitor": """visitor visitorid userpseudoid anonymousid distinctid cookieid
        userid user clientid uid customerid deviceid sessionid""",
    "client": """requestclientip clientip cip remoteaddr remoteaddress remoteip requestremoteip
        requestremoteaddr httprequestremoteip clienthost clientaddr clientaddress remotehost
        sourceip ip ipaddress client remote""",
    "forwarded_for": """httpxforwardedfor xforwardedfor forwardedfor csxforwardedfor xff
        requestheadersxforwardedfor requestxforwardedfor""",
    "referrer": """referrer referer httpreferer httpreferrer csreferer csreferrer referrerurl
        pagereferrer requestheadersreferer requestreferer clientrequestreferer
        httprequestreferer""",
    "user_agent": """useragent httpuseragent csuseragent requestheadersuseragent requestuseragent
        clientrequestuseragent httprequestuseragent useragentoriginal agent ua""",
    "request": "request requestline",
    "method": """method requestmethod csmethod httpmethod clientrequestmethod httprequestmethod
        httprequestrequestmethod verb""",
    "query": "csuriquery querystring requestquery args query",
    "host": """xhostheader httphost requesthost clientrequesthost cshost host vhost virtualhost
        servername domain urldomain""",
    "port": "sport serverport",
    "scheme": "httpxforwardedproto scheme requestscheme clientrequestscheme urlscheme csprotocol",
    "cloudfront": "xedgelocation xedgerequestid xedgeresulttype xedgeresponseresulttype",
    "destination": "requestheaderssecfetchdest httpsecfetchdest requestsecfetchdest",
}
_ROLES = {
    name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())
}
# In a server's log these are a sign-in, which most lines lack, and not the visitor.
_ACCOUNTS = ("userid", "user", "clientid", "customerid")
BODIES = ("body", "body_base64", "body_ref")
_TIMES = ("fetched_at", "visited_at", "time", "date")
_REMARK = re.compile(r"\s+[(\[].*[)\]]\W*$")
_UTC = re.compile(r"[\s_(\[](?:utc|gmt)[)\]]?\s*$", re.IGNORECASE)


class Columns(NamedTuple):
    """The name that holds each role. `utc` says that the time's name gives that zone."""

    names: dict[str, str]
    utc: bool

    @property
    def missing(self) -> str | None:
        """What a header would need besides, to give events."""
        has = self.names.keys()
        if not has & {"url", "request"}:
            return "url"
        if not has & {*_TIMES, "forget"}:
            return "fetched_at or visited_at"
        if has & {*BODIES, "status", "visitor", "client", "forwarded_for", "forget"}:
            return None
        return "body" if "fetched_at" in has else "visitor"


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def role_of(name: str) -> tuple[str, int] | None:
    """The role of a name, and its rank among that role's names.

    >>> role_of(" Page URL ")[0], role_of("Visited at (UTC)")[0], role_of("notes")
    ('url', 'visited_at', None)
    """
    return _ROLES.get(_plain(name)) or _ROLES.get(_plain(_UTC.sub("", _REMARK.sub("", name))))


@lru_cache(maxsize=256)
def columns_of(names: tuple[str, ...]) -> Columns:
    """Of two names for one role the better wins, and the exact name of an event's field always."""
    ranked = [
        (found[1], name != found[0], found[0], name)
        for name in names
        if len(name) < 100 and (found := role_of(name))
    ]
    chosen = {role: name for _, _, role, name in sorted(ranked, reverse=True)}
    is_log = "client" in chosen and chosen.keys() & {"request", "method", "status"}
    if is_log and _plain(chosen.get("visitor", "")) in _ACCOUNTS:
        del chosen["visitor"]
    return Columns(chosen, any(_UTC.search(chosen.get(role, "")) for role in _TIMES))
