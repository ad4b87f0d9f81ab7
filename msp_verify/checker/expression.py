"""An activation's expression: its grammar, and what its form alone shows."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

from .values import NATURAL, InvalidCertificate, limit, quoted, require

T = TypeVar("T")
# Postfix: each item is an operation and its literal, which only "number" and "^" use.
Expression = list[tuple[str, int]]
Known = Fraction | int | None
Jet = tuple[Known, Known]

# Each function's value and derivative at 0.
FUNCTIONS: dict[str, Jet] = {
    "exp": (1, 1),
    "sigmoid": (Fraction(1, 2), Fraction(1, 4)),
    "tanh": (0, 1),
    "softplus": (None, Fraction(1, 2)),
}
ARITY = {"x": 0, "number": 0, "+": 2, "*": 2, "/": 2}


def parse(text: str) -> Expression:
    """Read by recursive descent. A difference becomes a sum with a negation."""
    limit(len(text), 1000, "the number of characters")
    tokens = ["end", *reversed(re.findall("(?s)[0-9]+|exp|sigmoid|tanh|softplus|.", text))]
    out: Expression = []

    def take(*wanted: str) -> str:
        return tokens.pop() if tokens[-1] in wanted else ""

    def expect(found: object) -> None:
        require(found, f"unexpected {quoted(tokens[-1])} in the expression")

    def literal() -> int:
        expect(NATURAL.fullmatch(tokens[-1]))
        return int(tokens.pop())

    def factor(depth: int) -> None:
        negations = sum(1 for _ in iter(lambda: take("-"), ""))
        if take("x"):
            out.append(("x", 0))
        elif (function := take(*FUNCTIONS)) or tokens[-1] == "(":
            expect(take("("))
            total(depth + 1)
            expect(take(")"))
            out.extend([(function, 0)] if function else [])
        else:
            out.append(("number", literal()))
        if take("^"):
            out.append(("^", literal()))
        out.extend([("negate", 0)] * negations)

    def product(depth: int) -> None:
        factor(depth)
        while op := take("*", "/"):
            factor(depth)
            out.append((op, 0))

    def total(depth: int) -> None:
        limit(depth, 100, "the nesting")
        product(depth)
        while op := take("+", "-"):
            product(depth)
            out.extend([("negate", 0), ("+", 0)] if op == "-" else [("+", 0)])

    total(0)
    expect(tokens == ["end"])
    return out


def fold(expression: Expression, step: Callable[..., T]) -> T:
    """Evaluate from the leaves up, by ``step(operation, literal, *operands)``."""
    stack: list[T] = []
    for op, n in expression:
        first = len(stack) - ARITY.get(op, 1)
        stack[first:] = [step(op, n, *stack[first:])]
    return stack[0]


def size(op: str, n: int, *operands: int) -> int:
    return sum(operands) * max(n, 1) if operands else max(n.bit_length(), 1)


def degree(op: str, n: int, *operands: int | None) -> int | None:
    """The greatest degree of a subexpression; 0 if x does not occur; None if analytic."""
    known = [d for d in operands if d is not None]
    if op in FUNCTIONS or len(known) < len(operands) or (op == "/" and known[1]):
        return None
    if op == "^":
        return known[0] * max(n, 1)
    return sum(known) if op == "*" else max(known, default=int(op == "x"))


def signs(op: str, n: int, a: Any = None, b: Any = None) -> set[int]:
    """The signs that the expression may take. Rejects a divisor that may vanish."""
    if op == "/" and 0 in b:
        raise InvalidCertificate("the signs of a divisor do not exclude 0")
    match op:
        case "x":
            return {-1, 0, 1}
        case "number":
            return {min(n, 1)}
        case "negate":
            return {-s for s in a}
        case "^":
            return {s**n for s in a}
        case "*" | "/":
            return {s * t for s in a for t in b}
        case "+":
            opposite = any(s * t < 0 for s in a for t in b)
            return {-1, 0, 1} if opposite else {s or t for s in a for t in b}
    return set(a) if op == "tanh" else {1}


def plus(a: Known, b: Known) -> Known:
    return None if a is None or b is None else a + b


def times(a: Known, b: Known) -> Known:
    return 0 if a == 0 or b == 0 else None if a is None or b is None else a * b


def jet(op: str, n: int, a: Jet = (0, 0), b: Jet = (0, 0)) -> Jet:
    """The value and slope at 0. None is unknown."""
    match op:
        case "x" | "number":
            return n, int(op == "x")
        case "negate":
            return times(-1, a[0]), times(-1, a[1])
        case "+":
            return plus(a[0], b[0]), plus(a[1], b[1])
        case "*":
            return times(a[0], b[0]), plus(times(a[0], b[1]), times(a[1], b[0]))
        case "/":
            inverse = None if b[0] is None else 1 / Fraction(b[0])
            return jet("*", 0, a, (inverse, times(times(-1, b[1]), times(inverse, inverse))))
        case "^":
            value, lower = (None, None) if a[0] is None else (a[0] ** n, a[0] ** max(n - 1, 0))
            return value, times(times(n, lower), a[1])
    value, derivative = FUNCTIONS[op] if a[0] == 0 else (None, None)
    return value, times(derivative, a[1])


def parity(op: str, n: int, *operands: tuple[str, Jet]) -> tuple[str, Jet]:
    """The parity, by the format's numbered lines, carried along with the jet."""
    kinds = [kind for kind, _ in operands]
    if all(kind == "constant" for kind in kinds):
        result = "odd" if op == "x" else "constant"
    elif "none" in kinds:
        result = "none"
    elif "odd" not in kinds:
        result = "even"
    elif op in ("+", "negate"):
        result = "none" if "even" in kinds else "odd"
    elif "constant" in kinds:
        result = "none" if op == "/" and kinds[1] == "odd" else "odd"
    elif any(kind == "odd" and value != 0 for kind, (value, _) in operands):
        result = "none"
    elif op in ("*", "/"):
        result = "odd" if "even" in kinds else "even"
    elif op == "^":
        result = "odd" if n % 2 else "even"
    else:
        result = "odd" if op in ("sigmoid", "tanh") else "none"
    return result, jet(op, n, *(operand_jet for _, operand_jet in operands))
