"""Training in floating point, set beside the proved verdict. Nothing in here is a proof."""
