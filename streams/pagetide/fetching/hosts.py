"""Which hosts may be fetched, and which addresses are public.

A host is a URL's name with its port, unless that is the scheme's own. A page that the user did not
list is *discovered*: it comes from a sitemap, a visit or a redirect.
"""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url, site_of

_NAT64 = ip_network("64:ff9b::/96")


def host_of(url: str) -> str:
    """`url` must be canonical.

    >>> host_of("https://example.org/a"), host_of("http://[::1]:8000/")
    ('example.org', '[::1]:8000')
    """
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def domain_of(url: str) -> str:
    """What cookies and frames are shared within: the site, on any port.

    >>> domain_of("https://shop.example.co.uk/a"), domain_of("http://127.0.0.1:8000/")
    ('example.co.uk', '127.0.0.1')
    """
    return without_port(site_of(f"{origin_of(url)}/"))


def without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host)


def with_route(document: str, url: str) -> str:
    """`document` with the fragment of `url`."""
    return document + "".join(url.partition("#")[1:])


def is_public(address: str) -> bool:
    """Whether an IP address is one of the internet's, also where IPv6 wraps an IPv4 one.

    >>> [is_public(a) for a in ("9.9.9.9", "10.0.0.1", "100.64.0.1", "::ffff:127.0.0.1", "fe80::1")]
    [True, False, False, False, False]
    """
    found = ip_address(address)
    if isinstance(found, IPv6Address):
        translated = IPv4Address(found.packed[-4:]) if found in _NAT64 else None
        found = found.ipv4_mapped or found.sixtofour or translated or found
    is_site_local = isinstance(found, IPv6Address) and found.is_site_local
    return found.is_global and not (found.is_multicast or found.is_reserved or is_site_local)


def host_pattern(text: str) -> str:
    """A host, `*.` and a domain, or `*`. Raises ValueError.

    >>> host_pattern("https://Bücher.example/"), host_pattern("*.Example.org")
    ('xn--bcher-kva.example', '*.example.org')
    """
    if text == "*":
        return text
    scheme, _, rest = text.strip().rpartition("://")
    name = rest.removeprefix("*.")
    try:
        url = canonical_url(f"{scheme or 'https'}://{name}")
    except BadInput:
        url = ""
    if not url or url != f"{origin_of(url)}/" or "*" in url:
        raise ValueError(f"{text!r:.100} is not a host such as example.org or *.example.org")
    return rest[: len(rest) - len(name)] + host_of(url)


def patterns_for(host: str) -> list[str]:
    """All that match a host, the closest first.

    >>> patterns_for("a.example.org")
    ['a.example.org', '*.a.example.org', '*.example.org', '*.org', '*']
    """
    labels = host.split(".")
    return [host, *("*." + ".".join(labels[n:]) for n in range(len(labels))), "*"]


class Scope:
    """The hosts within which discovered pages are fetched."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = set(patterns)

    def includes(self, host: str) -> bool:
        """A name with `www.` and the same one without count as one."""
        twin = host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
        return twin in self._patterns or not self._patterns.isdisjoint(patterns_for(host))

    def names(self, host: str) -> bool:
        """Whether the user wrote out this very host."""
        return host in self._patterns
