"""Integers mod a prime, held exactly in float64 so that BLAS can multiply them.

A *residue* here is an integer-valued float x with |x| < p and |x| ≤ 2^19. A product of two is at
most 2^38, so ``MAX_TERMS`` products and one more residue sum to less than 2^53, and no operation
rounds. proofs/float-elimination.md has the details.
"""

import numpy as np
from numpy.typing import NDArray

PRIME_LIMIT = 1 << 20
"""Primes are odd and below this."""

MAX_TERMS = 1 << 14
"""The most products that are added up between two reductions."""

Residues = NDArray[np.float64]


def check_prime(prime: int) -> None:
    """Stop a caller whose modulus would let a sum round."""
    if not (2 < prime < PRIME_LIMIT and prime % 2):
        raise ValueError(f"float64 residues need an odd prime below 2^20, not {prime}")


def reduce(values: Residues, prime: int) -> Residues:
    """Turn integers of size at most 2^52 + 2^20 into residues, in place.

    >>> reduce(np.array([6.0, 7.0, -2.0**52]), 7).tolist()
    [-1.0, 0.0, -2.0]
    """
    multiples = values * (1 / prime)
    np.rint(multiples, out=multiples)
    multiples *= prime
    values -= multiples
    return values


def power(bases: Residues, exponent: int, prime: int) -> Residues:
    """Each residue to an exponent of any size.

    >>> power(np.array([0.0, 2.0]), 6**100, 7).tolist()
    [0.0, 1.0]
    """
    if not exponent:
        return np.ones_like(bases)
    result = bases.copy()
    for bit in f"{(exponent - 1) % (prime - 1) + 1:b}"[1:]:  # Fermat, and 0^e stays 0
        result *= result
        reduce(result, prime)
        if bit == "1":
            result *= bases
            reduce(result, prime)
    return result
