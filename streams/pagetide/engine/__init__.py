"""From a store and an event to writes and records. No I/O, clock or randomness."""
