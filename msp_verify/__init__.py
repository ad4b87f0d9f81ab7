"""Decide, with a proof, whether SGD on a two-layer network learns a polynomial on {±1}^P.

The names in ``__all__`` are the public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from msp_verify.analysis.explain import Explanation, explain
    from msp_verify.analysis.matrix import determinant, matrix
    from msp_verify.analysis.weights import Weights, weights
    from msp_verify.canonical import CaseOutcome, run_cases
    from msp_verify.checker import InvalidCertificate, UnableToCheck, check
    from msp_verify.errors import InputError, LimitError
    from msp_verify.prover.result import Result, verify
    from msp_verify.target.model import Target

__all__ = [
    "CaseOutcome",
    "Explanation",
    "InputError",
    "InvalidCertificate",
    "LimitError",
    "Result",
    "Target",
    "UnableToCheck",
    "Weights",
    "check",
    "determinant",
    "explain",
    "matrix",
    "run_cases",
    "verify",
    "weights",
]

# Imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "CaseOutcome": "canonical",
    "Explanation": "analysis.explain",
    "InputError": "errors",
    "InvalidCertificate": "checker",
    "LimitError": "errors",
    "Result": "prover.result",
    "Target": "target.model",
    "UnableToCheck": "checker",
    "Weights": "analysis.weights",
    "check": "checker",
    "determinant": "analysis.matrix",
    "explain": "analysis.explain",
    "matrix": "analysis.matrix",
    "run_cases": "canonical",
    "verify": "prover.result",
    "weights": "analysis.weights",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
