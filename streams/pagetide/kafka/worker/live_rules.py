"""The rules in force: those of the `--rules` file, and over them those of the topic."""

import logging
from pathlib import Path

from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.rule_topic import RuleTopic
from pagetide.local.settings_files import read_file
from pagetide.local.watched import WatchedFile
from pagetide.rules.files import parse_rules
from pagetide.rules.index import RuleIndex

log = logging.getLogger(__name__)


class LiveRules:
    """`text` is what `file` held at the start. Its calls block."""

    def __init__(self, config: KafkaConfig, text: str, file: Path | None) -> None:
        self._topic = RuleTopic(config)
        self._of_file = parse_rules(text)
        self._file = WatchedFile(file) if file and file.is_file() else None
        if self._file:
            self._read(self._file.path)  # it may have changed while the worker waited for Kafka
        self._reindex()

    def poll(self) -> bool:
        """Tell whether `index` is a new one."""
        has_changed = bool(self._file and self._file.has_changed() and self._read(self._file.path))
        try:
            has_changed |= self._topic.poll()
        except KafkaProblem as problem:
            log.error("The live rules stay as they are: %s", problem)
            has_changed = True  # some may have come before the failure
        if has_changed:
            self._reindex()
        return has_changed

    def _read(self, file: Path) -> bool:
        """Tell whether its rules are new."""
        before = self._of_file
        try:
            self._of_file = read_file(file, parse_rules)
        except ValueError as error:
            log.error("%s. Its earlier rules stay in force", error)
        return self._of_file != before

    def _reindex(self) -> None:
        live = [rule for rule, _ in self._topic.rules.values()]
        # In one order on every worker, whatever compaction has left of the topic.
        self.index = RuleIndex([*self._of_file, *sorted(live, key=lambda rule: rule.key)])
        log.info("Rules: %d from the file, %d live", len(self._of_file), len(live))
