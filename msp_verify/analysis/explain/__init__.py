"""``explain``: the values that the proof passes through, for one target."""
