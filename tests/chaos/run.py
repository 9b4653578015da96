"""One round: faults under load, and then the outputs against `pagetide analyze`."""

import random

from tests.chaos.deployment import Deployment, load
from tests.chaos.faults import FAULTS

# A fetch is read, forwarded, and reported to its site.
HOPS = 3


def run_round(
    folder, names, seed, *, brokers=1, without=None, standbys=False, on_fault=lambda name: None
):
    """Does the faults with these names, one after the other has healed. Returns a Verdict."""
    rng = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    with Deployment(folder, brokers, without, standbys).running() as deployment:
        deployment.wait_shared(deployment.workers)
        with load(deployment, seed) as workload:
            deployment.wait_healed()
            # Until its site knows the other pages, an edit to the banner is one page's own.
            for _ in range(HOPS + 1):
                deployment.wait_for_stragglers()
            for name in names:
                on_fault(name)
                FAULTS[name](deployment, rng)
                deployment.wait_healed()
                deployment.wait_for_stragglers()
        deployment.drain()
        return workload.verdict()
