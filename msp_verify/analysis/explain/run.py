"""The proof for one target, step by step. The verdict is the prover's; this adds the workings."""

from __future__ import annotations

import os
from dataclasses import dataclass
from math import comb
from typing import TYPE_CHECKING, Any

from flint import ctx

from msp_verify.algebra.cube import MAX_DIMENSION
from msp_verify.algebra.leading import orders
from msp_verify.algebra.problem import Problem
from msp_verify.analysis.explain.first_terms import (
    MAX_VARIABLES,
    Vanilla,
    derivatives,
    leading_terms,
    vanilla_constants,
    vanishing_derivative,
)
from msp_verify.analysis.explain.lowest_term import LowestTerm, binary_term, lowest_term
from msp_verify.analysis.explain.separation import Truncations, count_by_leading_terms, truncations
from msp_verify.analysis.weights.surds import Surd
from msp_verify.prover.result import Result, verify
from msp_verify.rationals import rational_text
from msp_verify.structure.staircase import Staircase
from msp_verify.structure.subspaces import Subspace, least_closed, reachable

if TYPE_CHECKING:
    from msp_verify.report.document import Document

_PRECISION = 256
_MAX_ROWS = 256


@dataclass(frozen=True)
class Workings:
    """What the steps are made of."""

    problem: Problem
    stairs: Staircase
    orders: list[int | None]
    leading: dict[int, Surd]
    """c_i^K for the variables of the lowest orders."""
    closed: Subspace | None
    """V*, if P allows it and det M is not known to be nonzero."""
    reached: Subspace | None
    """W_K, likewise."""
    leading_count: int
    """How many preactivations ``leading`` proves distinct."""
    truncations: Truncations | None
    """Present where the leading terms do not settle the number of preactivations."""
    vanishing: tuple[int, bool] | None
    """For binary orders, the result of ``vanishing_derivative``."""
    binary: bool
    """Whether the orders are 1, 2, 4, …, with K ≥ P and m_0, …, m_P ≠ 0."""
    lowest: LowestTerm | None
    """For all N features if det M ≢ 0, and otherwise for one from each class of V*."""
    vanilla: Vanilla | None


@dataclass(frozen=True, repr=False)
class Explanation:
    """The steps of a proof. Prints as text, and as mathematics in Jupyter."""

    result: Result
    """What ``verify`` proved, with its certificate."""
    _work: Workings

    @property
    def orders(self) -> dict[str, int | None]:
        """o_i, the first power of ζ that each weight can have. None for a frozen variable."""
        return dict(zip(self._work.problem.target.variables, self._work.orders))

    @property
    def gamma(self) -> tuple[int, ...] | None:
        """The lowest γ with h_γ ≠ 0. None unless det M ≢ 0 and γ is within reach."""
        return self._lowest.gamma if self._lowest else None

    @property
    def h_gamma(self) -> Any:
        """The coefficient of Π ζ_j^(γ_j) in det M, or None where it is not known exactly.

        It is a ``Fraction``, or a sympy number if the target's square root stays in it.
        """
        lowest = self._lowest
        return lowest.coefficient.to_python() if lowest and lowest.coefficient.exact else None

    def to_json(self) -> dict[str, Any]:
        """What ``msp-verify explain --json`` prints."""
        work, lowest = self._work, self._lowest
        name = work.problem.target.variables.__getitem__
        return {
            "problem": work.problem.to_json(),
            "claims": self.result._proof.claims(),
            "closure_order": list(map(name, work.stairs.order)),
            "chain": [list(map(name, support)) for support in work.stairs.chain],
            "frozen": list(map(name, work.stairs.frozen)),
            "orders": {
                variable: rational_text(o) if o is not None and o > 2**53 else o
                for variable, o in self.orders.items()
            },
            "leading_coefficients": {name(i): str(c) for i, c in work.leading.items()},
            "gamma": lowest and list(lowest.gamma),
            "h_gamma": str(lowest.coefficient) if lowest and lowest.coefficient.exact else None,
            "h_gamma_ball": (
                str(lowest.coefficient) if lowest and not lowest.coefficient.exact else None
            ),
            "wronskian": lowest
            and {"order": lowest.wronskian_order, "coefficient": str(lowest.wronskian())},
            "vanilla": work.vanilla
            and {
                "constants": dict(
                    zip(map(name, work.stairs.order), map(str, work.vanilla.constants))
                ),
                "gram_determinant": (gram := work.vanilla.gram_determinant) and str(gram),
            },
        }

    def to_latex(self) -> str:
        """A standalone document for pdflatex."""
        from msp_verify.report.rendering import as_latex

        return as_latex(self._document())

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the staircase, with frozen variables and orbits, in a PNG, PDF or SVG file."""
        from msp_verify.report.explain.plot import staircase_figure
        from msp_verify.report.figures import check_plot_path, save_figure

        check_plot_path(path)
        save_figure(staircase_figure(self.result, self._work), path)

    def __str__(self) -> str:
        from msp_verify.report.rendering import as_text

        return as_text(self._document())

    def __repr__(self) -> str:
        return f"<Explanation: {self.result.verdict}>"

    def _repr_markdown_(self) -> str:
        from msp_verify.report.rendering import as_markdown

        return as_markdown(self._document())

    def _document(self) -> Document:
        from msp_verify.report.explain.steps import explanation_document

        return explanation_document(self.result, self._work)

    @property
    def _lowest(self) -> LowestTerm | None:
        return self._work.lowest if self.result.determinant == "nonzero" else None


def explain(target: Any, *, activation: str = "power", steps: int | None = None) -> Explanation:
    """Work through the proof for this target, from the closure to the verdict of ``verify``.

    The steps follow Abbe, Boix-Adserà and Misiakiewicz (2022), Theorems 7, 9 and 24, and each
    names the result that it uses. proofs/lowest-term.md proves what the certificate does not hold.

    >>> found = explain("z1 + z1z2", activation="power:2")
    >>> found.orders, found.gamma, found.h_gamma, found.result.verdict
    ({'z1': 1, 'z2': 2}, (0, 1, 2, 3), Fraction(32768, 1), 'learnable')
    """
    result = verify(target, activation=activation, steps=steps)
    with ctx.workprec(_PRECISION):
        return Explanation(result, _work_out(result))


def _work_out(result: Result) -> Workings:
    proof = result._proof
    problem, stairs, order_of = proof.problem, proof.closure, orders(result.target)
    leading = leading_terms(problem, order_of)
    moving = sorted(o for o in order_of if o is not None)
    closed = reached = None
    if result.determinant != "nonzero" and problem.dimension <= MAX_DIMENSION:
        reached = proof.reachable or reachable(problem.cube, problem.steps)
        closed = proof.least_closed or least_closed(problem.cube, reached)
    count, most = count_by_leading_terms(leading, order_of), problem.size
    most = reached.classes if reached else most

    doubling = bool(moving) and stairs.msp and all(o == 1 << k for k, o in enumerate(moving))
    vanishing = vanishing_derivative(problem) if doubling else None
    binary = doubling and vanishing is None and problem.steps >= problem.dimension
    return Workings(
        problem,
        stairs,
        order_of,
        {i: Surd.of(leading[i], problem.target.radicand, o) for i, o in zip(leading, moving)},
        closed,
        reached,
        count,
        truncations(problem, max(moving, default=0), most) if count < most else None,
        vanishing,
        binary,
        _lowest(problem, result, closed, leading if binary else None),
        vanilla_constants(problem, stairs.order),
    )


def _lowest(
    problem: Problem, result: Result, closed: Subspace | None, binary: dict[int, Any] | None
) -> LowestTerm | None:
    """``binary`` holds the leading coefficients where they give the lowest term in closed form."""
    if result.determinant == "nonzero":
        if binary is not None and problem.dimension <= MAX_VARIABLES:
            m = derivatives(problem, problem.dimension, comb(problem.size, 2))
            return binary_term(problem, binary, m)
        return lowest_term(problem, range(problem.size)) if problem.size <= _MAX_ROWS else None
    if closed is not None and result.rank == closed.classes and result.verdict == "learnable":
        return lowest_term(problem, sorted(closed.representatives.tolist()))
    return None
