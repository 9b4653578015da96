"""What can go wrong with Kafka. Each message is one line that says what to do."""


class KafkaProblem(Exception):
    """Kafka can't be used as it is."""


class Unreachable(KafkaProblem):
    """No broker answered, or none would let us in."""


class Refused(KafkaProblem):
    """The topics or the state are such that going on would give wrong results."""


class BrokerUnavailable(KafkaProblem):
    """This machine lacks what a local broker needs: Java 17, Maven or Kafka's jars."""
