"""Two inputs that every neuron confuses although their labels differ: a floor made visible."""

from dataclasses import dataclass
from fractions import Fraction
from math import prod
from random import Random

import numpy as np
from flint import fmpq

from msp_verify.algebra.cube import point
from msp_verify.prover.proof import Proof
from msp_verify.prover.sampling import below
from msp_verify.rationals import to_fmpq, to_fraction
from msp_verify.target.model import Target

Point = tuple[int, ...]

_MAX_WORK = 4 * 10**6
"""For the random search, in factors z_i multiplied."""


@dataclass(frozen=True)
class Confusion:
    """Two points of one class. The labels leave out the radicand."""

    points: tuple[Point, Point]
    labels: tuple[Fraction, Fraction]


def confusion(proof: Proof) -> Confusion | None:
    """Such a pair, if the floor is positive. Off the cube the search may give up."""
    if not proof.risk_floor:
        return None
    problem, space = proof.problem, proof.least_closed
    if space is None:
        return _in_orbit_space(proof)
    table, first = problem.cube.integer_table, space.representatives[space.labels]
    other = int(np.argmax(table != table[first]))
    pair = point(int(first[other]), problem.dimension), point(other, problem.dimension)
    return _labelled(problem.target, pair)


def _in_orbit_space(proof: Proof) -> Confusion | None:
    """Shuffle the s_i·z_i within each orbit that moves, and draw the other coordinates afresh."""
    target, dimension, rng = proof.problem.target, proof.problem.dimension, Random(0)
    cost = dimension + sum(len(support) + 10 for support, _ in target.terms)
    for _ in range(max(_MAX_WORK // cost, 2)):
        left, right = ([1 - 2 * below(rng, 2) for _ in range(dimension)] for _ in range(2))
        for orbit in proof.orbit_space.orbits:
            for i, j in zip(orbit, sorted(orbit, key=lambda _: rng.random())):
                right[i] = orbit[i] * orbit[j] * left[j]
        found = _labelled(target, (tuple(left), tuple(right)))
        if found.labels[0] != found.labels[1]:
            return found
    return None


def _labelled(target: Target, pair: tuple[Point, Point]) -> Confusion:
    def label(z: Point) -> Fraction:
        terms = (to_fmpq(c) * prod(map(z.__getitem__, support)) for support, c in target.terms)
        return to_fraction(sum(terms, fmpq()))

    return Confusion(pair, (label(pair[0]), label(pair[1])))
