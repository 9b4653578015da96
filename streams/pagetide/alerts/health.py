"""When to say that a page is failing, is gone or has recovered."""

from msgspec import Struct

from pagetide.model.profiles import Health

# With each fetch, past outages count for this much less.
_FADE = 0.97
# Two outages close together are told at once. From the third, the page is flapping.
_FREE_OUTAGES = 2.0
_FETCHES_PER_OUTAGE = 2
_MOST_WAIT = 12


class HealthState(Struct, array_like=True, frozen=True):
    """`state` has held for `streak` fetches. `told` is what subscribers last heard."""

    state: Health = "ok"
    streak: int = 0
    told: Health = "ok"
    outages: float = 0.0

    def after(self, state: Health) -> "HealthState":
        """A flapping page must hold a state for longer, the more it flaps, before it is told."""
        streak = self.streak + 1 if state == self.state else 1
        outages = self.outages * _FADE + (state != self.state and state != "ok")
        wait = 1 if outages <= _FREE_OUTAGES else min(_FETCHES_PER_OUTAGE * outages, _MOST_WAIT)
        return HealthState(state, streak, state if streak >= wait else self.told, round(outages, 3))
