"""Many targets in one run: `batch`."""
