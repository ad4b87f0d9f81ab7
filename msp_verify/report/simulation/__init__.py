"""The report of ``simulate``."""
