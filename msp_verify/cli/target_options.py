"""TARGET, ``--file`` and the flags that say how to read them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from msp_verify.errors import InputError
from msp_verify.target.family import Family, as_family
from msp_verify.target.source import Source, as_target, read_file


@dataclass(frozen=True)
class TargetInput:
    """Where the target comes from."""

    text: str | None
    file: Path | None

    def read(self) -> Source:
        """Read the target."""
        if self.file is not None:
            return read_file(self.file)
        return Source(as_target(self.text))

    def read_family(self, parameters: Sequence[str]) -> Family:
        """Read a target whose coefficients hold these parameters."""
        return as_family(self.text if self.file is None else self.file.read_text(), parameters)


def target_options(function: Callable[..., int]) -> Callable[..., int]:
    """Add the arguments, and pass them as ``source``."""

    @click.argument("target", required=False)
    @click.option(
        "--file",
        type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
        help="Read the target from a file; - is standard input.",
    )
    @functools.wraps(function)
    def wrapper(target: str | None, file: Path | None, **others: Any) -> int:
        if (target is None) == (file is None):
            raise InputError("give either a TARGET or --file PATH")
        return function(source=TargetInput(target, file), **others)

    return wrapper
