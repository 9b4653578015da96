"""The Faust app: an agent for each input and for the site stage, and the table of state."""

from collections.abc import Awaitable, Callable

import faust

from pagetide.kafka.topics import CONSUMED, STATE, worker_group
from pagetide.kafka.worker.faust_app.assignor import WarmAssignor
from pagetide.kafka.worker.faust_app.internals import (
    App,
    RecordBatchSchema,
    StateTable,
    StateTables,
)
from pagetide.kafka.worker.faust_app.protocols import Membership, Owner
from pagetide.kafka.worker.faust_app.settings import faust_settings
from pagetide.kafka.worker.options import WorkerOptions
from pagetide.kafka.worker.record_batches import RecordBatch

Apply = Callable[[str, RecordBatch], Awaitable[None]]


def build_app(options: WorkerOptions, owner: Owner, apply: Apply) -> Membership:
    """`apply` gets each record batch of input, with the short name of its topic."""
    config = options.kafka
    app = App(
        worker_group(config),
        **faust_settings(config),
        broker_session_timeout=options.session_timeout,
        broker_heartbeat_interval=min(1.0, options.session_timeout / 5),
        broker_request_timeout=max(70.0, options.session_timeout),
        broker_rebalance_timeout=60.0,
        consumer_auto_offset_reset="earliest",
        stream_recovery_delay=0,
        stream_wait_empty=False,
        store="memory://",
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
        PartitionAssignor=WarmAssignor,
        Table=StateTable,
        TableManager=StateTables,
    )
    app.serve(owner)

    def topic(name: str) -> faust.TopicT:
        # Faust acknowledges and commits nothing: the offsets travel with the state.
        return app.topic(
            config.topic(name), schema=RecordBatchSchema(key_serializer="raw"), acks=False
        )

    # With a buffer of 1, Faust would go on reading the changelog after the restore.
    app.Table("state", changelog_topic=topic(STATE), recovery_buffer_size=2)
    for name in CONSUMED:
        app.agent(topic(name), name=name)(_agent(name, apply))
    return app


def _agent(name: str, apply: Apply) -> Callable[[faust.StreamT[RecordBatch]], Awaitable[None]]:
    async def agent(record_batches: faust.StreamT[RecordBatch]) -> None:
        async for record_batch in record_batches:
            await apply(name, record_batch)

    return agent
