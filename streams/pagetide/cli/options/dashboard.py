"""What `serve` and `watch` share: the dashboard's token."""

import logging
import os

from pagetide.dashboard.access import is_loopback
from pagetide.local.reading import ViewProblem

log = logging.getLogger(__name__)

_VARIABLE = "PAGETIDE_TOKEN"


def checked_token(given: str | None, host: str, writes: bool) -> str | None:
    """An empty token is most often a secret that failed to load. Raises ViewProblem."""
    is_unset = given is None and os.environ.get(_VARIABLE) != ""
    if token := (given or "").strip():
        return token
    if not is_loopback(host):
        raise ViewProblem(
            f"--host {host} lets other machines in, so it needs a token: set {_VARIABLE}"
        )
    if given is None and not is_unset and not writes:
        # The first release took an empty variable for none, and this server only reads.
        log.warning("%s is empty, so the dashboard asks for no token", _VARIABLE)
    elif not is_unset:
        raise ViewProblem(f"the token is empty: set {_VARIABLE} to a secret, or leave it out")
    return None
