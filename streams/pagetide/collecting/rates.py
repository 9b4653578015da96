"""Limits on how often a client may call."""

from collections import OrderedDict
from ipaddress import ip_address, ip_network

from aiohttp import web

from pagetide.collecting.options import CollectOptions
from pagetide.model.times import MINUTE

_MOST_CLIENTS = 100_000


class RateLimit:
    """Each key may make `most` calls at once, and regains them over `period_s`."""

    def __init__(self, most: float, period_s: float) -> None:
        self._cost_s, self._period_s = period_s / most, period_s
        # The time at which each key has all its calls back, the one that called last at the end.
        self._full_at: OrderedDict[str, float] = OrderedDict()

    def allows(self, key: str, now: float) -> bool:
        full_at = max(self._full_at.get(key, now), now)
        if full_at - now > self._period_s - self._cost_s / 2:
            return False
        self._full_at[key] = full_at + self._cost_s
        self._full_at.move_to_end(key)
        if len(self._full_at) > _MOST_CLIENTS:
            self._full_at.popitem(last=False)
        return True


class RequestLimits:
    """Those of one route, for each client and for all."""

    def __init__(self, options: CollectOptions) -> None:
        self._by_client = RateLimit(options.client_rate, MINUTE)
        self._in_all, self._proxies = RateLimit(options.total_rate, 1), options.proxies

    def allow(self, request: web.Request, now: float) -> bool:
        client = _client(request, self._proxies)
        return self._by_client.allows(client, now) and self._in_all.allows("", now)


def _client(request: web.Request, proxies: int) -> str:
    """Each of our proxies adds the address that it saw. What stands before those is anyone's."""
    forwarded = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
    chain = [*filter(None, forwarded), request.remote or ""]
    return client_key(chain[max(len(chain) - 1 - proxies, 0)])


def client_key(address: str) -> str:
    """One subscriber has a whole IPv6 network.

    >>> client_key("2001:db8::1") == client_key("2001:db8::2"), client_key("::ffff:192.0.2.1")
    (True, '192.0.2.1')
    """
    try:
        found = ip_address(address.strip())
    except ValueError:
        return address[:64]
    found = getattr(found, "ipv4_mapped", None) or found
    return str(found if found.version == 4 else ip_network((found.packed, 64), strict=False))
