"""A deployment as the views see it."""

from functools import partial

from pagetide.kafka.admin.survey import Survey
from pagetide.kafka.client.producer import Producer
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import KafkaProblem
from pagetide.local.reading import OutputSource, ViewProblem
from pagetide.model.events import Feedback, Forget
from pagetide.services.on_kafka import KafkaReader

# Someone is waiting for the answer.
_TIMEOUT_S = 10.0


def kafka_origin(config: KafkaConfig) -> OutputSource:
    name, survey = f"{config.prefix}* on {config.bootstrap}", Survey(config)
    reader = partial(KafkaReader, config)
    return OutputSource(name, True, reader, survey.topic_ids, survey.stall, KafkaProblem)


def send_feedback(config: KafkaConfig, feedback: Feedback | Forget) -> None:
    """Returns once Kafka holds it. Raises ViewProblem."""
    try:
        with Producer(config, timeout_s=_TIMEOUT_S) as producer:
            producer.send(feedback)
    except KafkaProblem as problem:
        raise ViewProblem(str(problem)) from None
