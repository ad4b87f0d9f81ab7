"""The degenerate locus as text, Markdown and JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from msp_verify.analysis.locus.run import Locus, Piece, Terms
from msp_verify.rationals import rational_text
from msp_verify.report.notation import abridged, rational_latex, signed_sum, variable_latex


@dataclass(frozen=True)
class _Writer:
    """Writes one result's formulas, as plain text or as LaTeX between dollar signs."""

    result: Locus
    latex: bool = False

    def math(self, formula: str) -> str:
        return f"${formula}$" if self.latex else formula

    def name(self, name: str) -> str:
        return variable_latex(name) if self.latex else name

    def number(self, value: Fraction) -> str:
        return rational_latex(value) if self.latex else rational_text(value)

    def term(self, coefficient: Fraction, factors: Sequence[str]) -> str:
        if abs(coefficient) != 1 or not factors:
            factors = [self.number(abs(coefficient)), *factors]
        return "-" * (coefficient < 0) + self.product(factors)

    def product(self, factors: Sequence[str]) -> str:
        return (r" \, " if self.latex else "*").join(factors)

    def powers(self, exponents: Sequence[int]) -> list[str]:
        return [
            self.name(name) + ("" if e == 1 else f"^{{{e}}}" if self.latex else f"^{e}")
            for name, e in zip(self.result.parameters, exponents)
            if e
        ]

    def polynomial(self, terms: Terms) -> str:
        return signed_sum(self.term(c, self.powers(exponents)) for exponents, c in terms)

    def family(self) -> str:
        pieces = []
        for support, terms in self.result._terms:
            names = [self.name(self.result._variables[i]) for i in support]
            if len(terms) == 1:
                pieces.append(self.term(terms[0][1], [*self.powers(terms[0][0]), *names]))
            else:
                pieces.append(self.product([f"({self.polynomial(terms)})", *names]))
        if (radicand := self.result._radicand) == 1:
            return signed_sum(pieces)
        root = rf"\sqrt{{{radicand}}}" if self.latex else f"sqrt({radicand})"
        return self.product([root, f"({signed_sum(pieces)})"])

    def zero(self, terms: Terms) -> str:
        return self.math(f"{self.polynomial(terms)} = 0")

    def relation(self, signs: Sequence[int]) -> str:
        names = map(self.name, self.result._variables)
        total = signed_sum("-" * (s < 0) + f"u({name})" for s, name in zip(signs, names) if s)
        return self.math(rf"{total} \equiv 0" if self.latex else f"{total} ≡ 0")

    def place(self, piece: Piece) -> str:
        parameter = self.name(self.result.parameters[0])
        if piece.value is not None:
            return self.math(f"{parameter} = {self.number(piece.value)}")
        if piece.roots:
            return f"{self.zero(piece.polynomial)} (about {abridged(piece.roots)})"
        return self.zero(piece.polynomial) if piece.polynomial else "all values"

    def verdict(self, piece: Piece) -> str:
        floor = self.math(self.polynomial(piece.floor))
        if piece.verdict != "not-learnable":
            generic = piece.verdict == "learnable" and not piece.polynomial
            return "learnable at almost every value" if generic else str(piece.verdict)
        if piece.polynomial or not any(any(exponents) for exponents, _ in piece.floor):
            return f"not-learnable, risk ≥ {floor}"
        return f"risk ≥ {floor}, so not-learnable wherever that is not 0"

    def finding(self, piece: Piece) -> str:
        if not piece.relation:
            if piece.also:
                return "only where also " + " or ".join(map(self.zero, piece.also))
            several = piece.polynomial and len(self.result.parameters) > 1
            return "possibly, on some or all of it" if several else "undecided"
        reason = self.relation(piece.relation)
        if piece.dropped:
            reason = "without " + ", ".join(self.math(self.name(name)) for name in piece.dropped)
        if piece.verdict is None:
            return f"throughout, as {reason}"
        return f"{self.verdict(piece)} ({'proved: ' * bool(piece.roots)}{reason})"

    def headline(self) -> str:
        result = self.result
        if result.all:
            return "det M ≡ 0 for all values"
        if not result._pieces:
            return "det M ≢ 0 for every real value, and every one is learnable"
        if result.conditions == ("0",):
            return "nothing is proved: some ⟨w,u⟩ is shown neither to vanish nor not to"
        if len(result.parameters) > 1 or result.undecided:
            return "det M ≡ 0 at most at these real values"
        return "det M ≡ 0 exactly at these real values"

    def elsewhere(self) -> list[str]:
        if not any(piece.polynomial for piece in self.result._pieces):
            return []
        return ["At every other real value det M ≢ 0, and h is learnable."]


def piece_text(result: Locus, piece: Piece, *, solved: bool) -> str:
    """A piece's polynomial. If ``solved``, its rational root or ``all values`` where it has one."""
    if solved and piece.value is not None:
        return rational_text(piece.value)
    if solved and not piece.polynomial:
        return "all values"
    return _Writer(result).polynomial(piece.polynomial)


def document(result: Locus) -> dict[str, Any]:
    """The keys of ``locus --json``."""
    write, single = _Writer(result), len(result.parameters) == 1
    return {
        "target": write.family(),
        "parameters": list(result.parameters),
        "activation": result.activation,
        "steps": result.steps,
        "degenerate": list(map(rational_text, result.degenerate)) if single else None,
        "algebraic": list(result.algebraic) if single else None,
        "all": result.all,
        "undecided": list(result.undecided),
        "conditions": list(result.conditions),
        "pieces": [
            {
                "polynomial": write.polynomial(piece.polynomial),
                "value": None if piece.value is None else rational_text(piece.value),
                "roots": list(piece.roots),
                "proved": piece.relation is not None,
                "relation": piece.relation and list(piece.relation),
                "verdict": piece.verdict,
                "risk_floor": piece.verdict and write.polynomial(piece.floor),
                "also": piece.also and list(map(write.polynomial, piece.also)),
            }
            for piece in result._pieces
        ],
    }


def text(result: Locus) -> str:
    """The report for a terminal."""
    write = _Writer(result)
    places = [write.place(piece) for piece in result._pieces]
    width = max((len(place) for place in places if len(place) <= 24), default=0)
    return "\n".join(
        [
            f"Family   h = {write.family()}",
            f"Phase 1  {result.steps} step{'s' * (result.steps != 1)}, "
            f"activation {result.activation}, always on the P = {len(result._variables)} "
            f"variables {abridged(result._variables)}".rstrip(),
            f"Locus    {write.headline()}",
            *(f"  {at:<{width}}  {write.finding(p)}" for at, p in zip(places, result._pieces)),
            *write.elsewhere(),
        ]
    )


def markdown(result: Locus) -> str:
    """The report for a notebook."""
    write = _Writer(result, latex=True)
    return "\n".join(
        [
            f"$$h = {write.family()}$$",
            "",
            f"With `{result.activation}` and $K = {result.steps}$, {write.headline()}.",
            "",
            *(f"- {write.place(piece)}: {write.finding(piece)}" for piece in result._pieces),
            "",
            *write.elsewhere(),
        ]
    )
