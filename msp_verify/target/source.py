"""Anything that a user may give as a target."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from msp_verify.target.model import Target, collected
from msp_verify.target.parser import parse


@dataclass(frozen=True)
class Source:
    """A target, with the activation and steps that its file gives, if any."""

    target: Target
    activation: str | None = None
    steps: int | None = None


def as_target(value: object) -> Target:
    """The target that ``value`` describes."""
    if isinstance(value, Target):
        return value
    if isinstance(value, Mapping):
        return Target.from_terms(value)
    if isinstance(value, list):
        return Target.from_terms({tuple(indices): 1 for indices in value})
    return collected((names, c) for (names, _), c in parse(str(value)).items())


def read_file(path: str | Path) -> Source:
    """Read a target from a file; ``-`` is standard input."""
    return Source(as_target(sys.stdin.read() if str(path) == "-" else Path(path).read_text()))
