"""Checks certificates in format ``msp-certificate/1``, as docs/certificates.md defines it.

This folder shares no code with the prover. Copied anywhere, it runs as ``python checker CERT``.
"""

from .files import check
from .values import InvalidCertificate, UnableToCheck

__all__ = ["InvalidCertificate", "UnableToCheck", "check"]
