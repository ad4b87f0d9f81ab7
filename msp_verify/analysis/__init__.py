"""The rest of the proof, worked for one target."""
