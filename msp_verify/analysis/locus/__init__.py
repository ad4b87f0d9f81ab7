"""``locus``: where det M ≡ 0 in a family of targets."""
