"""Which partitions other programs' topics have, and how far each goes. They are only looked at."""

from confluent_kafka.admin import AdminClient

from pagetide.kafka.cluster import REQUEST_TIMEOUT_S, Place, log_offsets, plainly, topic_id
from pagetide.kafka.errors import Refused
from pagetide.kafka.worker.inputs.feed import Extent
from pagetide.kafka.worker.options import WorkerOptions


def read_extents(admin: AdminClient, options: WorkerOptions) -> dict[Place, Extent]:
    """Raises Refused if a topic is missing."""
    if not options.inputs:
        return {}
    # All are listed: to ask for one by its name could make the broker create it.
    with plainly("list the topics"):
        topics = admin.list_topics(timeout=REQUEST_TIMEOUT_S).topics
    extents: dict[Place, Extent] = {}
    for name, _ in options.inputs:
        if name not in topics:
            raise Refused(f"there is no topic {name}: check --input and the ACLs")
        places = [(name, number) for number in topics[name].partitions]
        starts, ends = log_offsets(admin, places, "earliest"), log_offsets(admin, places, "latest")
        id_ = topic_id(admin, name)
        extents |= {place: Extent(id_, starts[place], ends[place]) for place in places}
    return extents
