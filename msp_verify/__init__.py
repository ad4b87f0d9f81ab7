"""Decide, with a proof, whether SGD on a two-layer network learns a polynomial on {±1}^P.

The names in ``__all__`` are the public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from msp_verify.errors import InputError, LimitError
    from msp_verify.target.model import Target

__all__ = ["InputError", "LimitError", "Target"]

# Imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "InputError": "errors",
    "LimitError": "errors",
    "Target": "target.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
