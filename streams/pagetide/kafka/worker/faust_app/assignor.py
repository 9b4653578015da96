"""Faust's assignor, with the partitions placed by how warm each worker's copies are.

Faust's own knows a standby only by the last assignment. It would take a copy that has just begun
for a warm one, pass over a warm one whose worker has its share, and move partitions at once to a
worker that joins with nothing. So it deals only while some worker keeps no standbys.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from faust.assignor.client_assignment import ClientAssignment
from faust.assignor.partition_assignor import PartitionAssignor

from pagetide.kafka.worker.standby.placement import Offer, Share, placed

# In Faust's own JSON, whose readers pass over fields that they don't know.
_FIELD = "pagetide"


class WarmAssignor(PartitionAssignor):
    """Its calls come on the consumer's thread. `share` is from the latest assignment."""

    share = Share()
    offer: Callable[[], Offer | None]

    def metadata(self, topics: set[str]) -> Any:
        metadata = super().metadata(topics)
        if offer := self.offer():
            metadata.user_data = _with_ours(metadata.user_data, offer)
        return metadata

    def on_assignment(self, assignment: Any) -> None:
        super().on_assignment(assignment)
        ours = json.loads(self._decompress(assignment.user_data)).get(_FIELD, {})
        self.share = msgspec.convert(ours, Share)

    def _perform_assignment(self, cluster: Any, member_metadata: Mapping[str, Any]) -> Any:
        dealt = super()._perform_assignment(cluster, dict(member_metadata))
        offers = {name: json.loads(m.user_data).get(_FIELD) for name, m in member_metadata.items()}
        topics = {topic for each in member_metadata.values() for topic in each.subscription}
        counts = {len(cluster.partitions_for_topic(topic) or ()) for topic in topics}
        if not all(offers.values()) or len(counts) > 1:
            return dealt
        shares = placed(max(counts), msgspec.convert(offers, dict[str, Offer], str_keys=True))
        assignments = {
            name: ClientAssignment(
                actives=dict.fromkeys(topics, share.owned) if share.owned else {}, standbys={}
            )
            for name, share in shares.items()
        }
        dealt = self._protocol_assignments(
            assignments,
            self._get_changelog_distribution(assignments),
            self._get_external_topic_distribution(assignments),
            dict.fromkeys(topics, 0),
        )
        for name, each in dealt.items():
            whole = _with_ours(self._decompress(each.user_data), shares[name])
            each.user_data = self._compress(whole)
        return dealt


def _with_ours(data: bytes, ours: Offer | Share) -> bytes:
    return msgspec.json.encode(json.loads(data) | {_FIELD: ours})
