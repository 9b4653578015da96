"""Finding the message that kills whichever worker takes it.

An owner notes in the partition's state that it is running, and withdraws that as it leaves. So the
next owner can tell a death, on any machine, and goes on with more care:

1. After one death it commits every STEP messages. If it dies too, the cause is among the next few.
2. After two it takes those one at a time, and commits each one's place before it begins.
3. A message that was in hand at STRIKES deaths is set aside.

Once it is past the messages that can have been the cause, the count starts again. A rebalance
on the way does not add to those messages.
"""

from collections.abc import Mapping

import msgspec

from pagetide.engine.state.store import DRIVER_PREFIX, Store

CRASHES_KEY = DRIVER_PREFIX + b"crashes"
STEP = 50
STRIKES = 2
# A cause that lies further on is found in a later round, which starts nearer to it.
_STEPPED_MESSAGES = 5000


class _Note(msgspec.Struct):
    owner: str | None = None
    deaths: int = 0
    # The topic whose suspect is being applied.
    in_hand: str | None = None
    # By topic: an offset, and the deaths at which it was in hand.
    suspects: dict[str, tuple[int, int]] = {}
    # By topic: how many more messages can have been the cause, and where it ended at the death.
    left: dict[str, int] = {}
    ends: dict[str, int] = {}


class Crashes:
    """`owner` names this process. `has_faulted` says that its last run of the partition ended in a
    fault, which counts as a death. `ends` are the inputs' next offsets."""

    def __init__(
        self, store: Store, owner: str, ends: Mapping[str, int], *, has_faulted: bool = False
    ) -> None:
        self._stored = store.get(CRASHES_KEY)
        self._note = note = msgspec.json.decode(self._stored or b"{}", type=_Note)
        if has_faulted or note.owner not in (None, owner):
            note.deaths += 1
            if note.in_hand:
                offset, strikes = note.suspects[note.in_hand]
                note.suspects[note.in_hand] = offset, strikes + 1
            note.left = dict.fromkeys(ends, STEP if self.is_searching else _STEPPED_MESSAGES)
            note.ends = dict(ends)
        note.owner, note.in_hand = owner, None

    @property
    def is_searching(self) -> bool:
        return self._note.deaths > 1

    def step(self, topic: str, offset: int) -> int | None:
        """How many messages from this one on may go into one commit. None for any number."""
        if not self._note.left.get(topic) or offset >= self._note.ends[topic]:
            return None
        return 1 if self.is_searching else STEP

    def suspect(self, topic: str, offset: int) -> bool:
        """Note that a message is about to be applied. False if it is to be set aside instead."""
        known, strikes = self._note.suspects.get(topic, (offset, 0))
        strikes = strikes if known == offset else 0
        self._note.suspects[topic] = offset, strikes
        self._note.in_hand = topic if strikes < STRIKES else None
        return strikes < STRIKES

    def passed(self, topic: str) -> None:
        """A message has been applied."""
        if self._note.left.get(topic):
            self._note.left[topic] -= 1
        if self._note.in_hand == topic:
            self._note.in_hand = None

    def leave(self) -> dict[bytes, bytes | None]:
        """Gives the write that says so."""
        self._note.owner = self._note.in_hand = None
        return {CRASHES_KEY: msgspec.json.encode(self._note)}

    def drain(self, offsets: Mapping[str, int]) -> dict[bytes, bytes | None]:
        """What to commit with these offsets."""
        if all(self.step(topic, offset) is None for topic, offset in offsets.items()):
            self._note = _Note(self._note.owner)
        was, self._stored = self._stored, msgspec.json.encode(self._note)
        return {} if was == self._stored else {CRASHES_KEY: self._stored}
