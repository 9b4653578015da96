"""What an operator can set about a worker."""

from dataclasses import dataclass
from pathlib import Path

from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.input_topics import InputTopic
from pagetide.model.settings import Settings
from pagetide.objects.bodies import Bodies


@dataclass(frozen=True, kw_only=True)
class WorkerOptions:
    """The options of `pagetide worker`, which explains each."""

    kafka: KafkaConfig
    settings: Settings
    data: Path
    host: str
    port: int
    partitions: int | None
    replication: int | None
    batch_interval: float
    session_timeout: float
    cache_mb: int
    max_faults: int
    accept_recreated: bool
    rules_file: Path | None = None
    inputs: tuple[InputTopic, ...] = ()
    body_store: Bodies | None = None
    standby_replicas: int = 0
