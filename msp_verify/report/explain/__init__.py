"""The report of ``explain``."""
