"""Decide, with a proof, whether SGD on a two-layer network learns a polynomial on {±1}^P.

The names in ``__all__`` are the public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from msp_verify.analysis.bound import Bound, bound
    from msp_verify.analysis.explain.run import Explanation, explain
    from msp_verify.analysis.kernel.run import Kernel, kernel
    from msp_verify.analysis.locus.run import Locus, locus
    from msp_verify.analysis.simulation.result import Simulation
    from msp_verify.analysis.simulation.run import simulate
    from msp_verify.analysis.weights.matrix import determinant, matrix
    from msp_verify.analysis.weights.run import Weights, weights
    from msp_verify.canonical import CaseOutcome, run_cases
    from msp_verify.checker import InvalidCertificate, UnableToCheck, check
    from msp_verify.errors import InputError, LimitError
    from msp_verify.prover.result import Result, verify
    from msp_verify.sweep.run import batch
    from msp_verify.sweep.summary import BatchSummary
    from msp_verify.target.model import Target

__all__ = [
    "BatchSummary",
    "Bound",
    "CaseOutcome",
    "Explanation",
    "InputError",
    "InvalidCertificate",
    "Kernel",
    "LimitError",
    "Locus",
    "Result",
    "Simulation",
    "Target",
    "UnableToCheck",
    "Weights",
    "batch",
    "bound",
    "check",
    "determinant",
    "explain",
    "kernel",
    "locus",
    "matrix",
    "run_cases",
    "simulate",
    "verify",
    "weights",
]

# Imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "BatchSummary": "sweep.summary",
    "Bound": "analysis.bound",
    "CaseOutcome": "canonical",
    "Explanation": "analysis.explain.run",
    "InputError": "errors",
    "InvalidCertificate": "checker",
    "Kernel": "analysis.kernel.run",
    "LimitError": "errors",
    "Locus": "analysis.locus.run",
    "Result": "prover.result",
    "Simulation": "analysis.simulation.result",
    "Target": "target.model",
    "UnableToCheck": "checker",
    "Weights": "analysis.weights.run",
    "batch": "sweep.run",
    "bound": "analysis.bound",
    "check": "checker",
    "determinant": "analysis.weights.matrix",
    "explain": "analysis.explain.run",
    "kernel": "analysis.kernel.run",
    "locus": "analysis.locus.run",
    "matrix": "analysis.weights.matrix",
    "run_cases": "canonical",
    "simulate": "analysis.simulation.run",
    "verify": "prover.result",
    "weights": "analysis.weights.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
