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
_MODULES = {
    "analysis.bound": ["Bound", "bound"],
    "analysis.explain.run": ["Explanation", "explain"],
    "analysis.kernel.run": ["Kernel", "kernel"],
    "analysis.locus.run": ["Locus", "locus"],
    "analysis.simulation.result": ["Simulation"],
    "analysis.simulation.run": ["simulate"],
    "analysis.weights.matrix": ["determinant", "matrix"],
    "analysis.weights.run": ["Weights", "weights"],
    "canonical": ["CaseOutcome", "run_cases"],
    "checker": ["InvalidCertificate", "UnableToCheck", "check"],
    "errors": ["InputError", "LimitError"],
    "prover.result": ["Result", "verify"],
    "sweep.run": ["batch"],
    "sweep.summary": ["BatchSummary"],
    "target.model": ["Target"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
