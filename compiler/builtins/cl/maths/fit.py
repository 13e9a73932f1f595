#!/usr/bin/env python3
"""Prints constants.h: the polynomials and split constants of this folder's functions. Needs mpmath."""

import textwrap
from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore

Real = Any
Curve = Callable[[Real], Real]
mp.mp.prec = 400
LN2, LN10 = mp.log(2), mp.log(10)


def least_squares(points: list[tuple[Real, Real, Real]], count: int) -> Real:
    """The constant term of a fit to (x, value, weight). On Chebyshev nodes that is within a bit of the minimax."""
    rows = mp.matrix([[w * x**power for power in range(count)] for x, _, w in points])
    return mp.lu_solve(rows, mp.matrix([w * y for _, y, w in points]))[0]


def in_square(curve: Curve) -> Curve:
    return lambda z: curve(mp.sqrt(z))


def rounded(x: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +x


def define(name: str, meaning: str, values: list[Real]) -> None:
    parts = (float(value).hex().split("p") for value in values)
    literals = ", ".join(f"{digits.rstrip('0').rstrip('.')}p{exponent}" for digits, exponent in parts)
    print(f"// {meaning}")
    print(" \\\n    ".join(textwrap.wrap(f"#define {name} {literals}", 112, break_on_hyphens=False)))


def fit(name: str, meaning: str, curve: Curve, weight: Curve, span: tuple[float, float], terms: int, bits: int) -> None:
    """Rounds the lowest coefficient first and refits the others. `weight` turns an error of the curve into a relative
    error of the result."""
    low, high = span
    grid = [low + (high - low) * (1 - mp.cospi((i + mp.mpf(0.5)) / 48)) / 2 for i in range(48)]
    points = [(x, curve(x), abs(weight(x))) for x in grid]
    found: list[Real] = []
    for power in range(terms):
        found.append(rounded(least_squares(points, terms - power), bits))
        # Dividing out the known term keeps the rest a fit of a plain polynomial.
        points = [(x, (y - found[-1]) / x, w * abs(x)) for x, y, w in points]
    error = float(mp.log(max(abs(y * w) for _, y, w in points), 2))
    define(name, f"{meaning}, on [{low:g}, {high:g}]. Error 2^{error:.1f}.", found)


def split(name: str, meaning: str, x: Real, widths: list[int]) -> None:
    pieces: list[Real] = []
    for bits in widths:
        pieces.append(rounded(x - sum(pieces), bits))
    define(name, f"{meaning}, as a sum of pieces of {', '.join(map(str, widths))} bits.", pieces)


def scaled_erfc(t: Real) -> Real:
    x = 3 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (x + 3)


def stirling(x: Real) -> Real:
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x / LN2


def constants(bits: int) -> None:
    def pick(single: Any, double: Any) -> Any:
        return single if bits == 24 else double

    def odd(name: str, function: Curve, high: float, terms: int) -> None:
        curve = in_square(lambda x: (function(x) - x) / x**3)
        weight = in_square(lambda x: x**3 / function(x))
        fit(f"{name.upper()}_TAIL", f"({name} x - x) / x^3 in x^2", curve, weight, (0, high), terms, bits)

    odd("sin", mp.sin, 0.63, pick(3, 6))
    odd("asin", mp.asin, 0.25, pick(5, 12))
    odd("atan", mp.atan, 1, pick(8, 19))
    odd("sinh", mp.sinh, 1, pick(3, 7))
    odd("tanh", mp.tanh, 0.391, pick(5, 11))
    log = in_square(lambda s: 2 * (mp.atanh(s) - s) / s**3)
    # log2 is wanted past the type's precision. In double, its cubic term is therefore summed apart.
    log2 = pick(lambda z: log(z) / LN2, lambda z: (log(z) - mp.mpf(2) / 3) / z / LN2)
    log2_meaning = pick("2 (atanh s - s) / (s^3 ln 2)", "2 (atanh s - s - s^3 / 3) / (s^5 ln 2)")
    polynomials: list[tuple[str, str, Curve, Curve, tuple[float, float], int]] = [
        ("COS_TAIL", "(cos x - 1) / x^2 in x^2", in_square(lambda x: (mp.cos(x) - 1) / x**2),
         in_square(lambda x: x**2 / mp.cos(x)), (0, 0.63), pick(4, 7)),
        ("EXP_TAIL", "(e^x - 1 - x) / x^2", lambda x: (mp.expm1(x) - x) / x**2,
         lambda x: x**2 / mp.expm1(x), (-0.347, 0.347), pick(5, 10)),
        ("LOG_TAIL", "2 (atanh s - s) / s^3 in s^2", log, lambda z: z / 2, (0, 0.02944), pick(3, 7)),
        ("LOG2_TAIL", f"{log2_meaning} in s^2", log2, lambda z: z ** pick(1, 2) / 3, (0, 0.02944), pick(3, 7)),
        ("ERF_TAIL", "(erf x - x) / x in x^2", in_square(lambda x: mp.erf(x) / x - 1),
         lambda _: 1, (0, 1), pick(6, 12)),
        ("SCALED_ERFC", "erfc(x) e^(x^2) (x + 3) in (x - 3) / (x + 3)", scaled_erfc,
         lambda t: 1 / scaled_erfc(t), (-0.715, pick(0.55, 0.81)), pick(9, 21)),
        ("GAMMA_TAIL", "(1 / gamma(1 + x) - 1) / x", lambda x: (mp.rgamma(1 + x) - 1) / x,
         lambda _: 1, (-0.5, 0.5), pick(8, 16)),
        ("STIRLING_TAIL", "x log2(gamma x / Stirling's formula) in 1 / x^2", in_square(lambda v: stirling(1 / v)),
         mp.sqrt, (0, 0.018), pick(2, 6)),
    ]  # fmt: skip
    for polynomial in polynomials:
        fit(*polynomial, bits)
    short = [pick(15, 41), bits]
    split("LN_2", "ln 2", LN2, short)
    split("LOG10_2", "log10 2", LN2 / LN10, short)
    split("LOG2_E", "log2 e", 1 / LN2, [bits] * 2)
    split("LOG10_E", "log10 e", 1 / LN10, [bits] * 2)
    split("LOG2_CUBIC", "2 / (3 ln 2)", 2 / LN2 / 3, [bits] * 2)
    split("LOG2_ROOT_TAU", "log2 sqrt(2 pi)", mp.log(2 * mp.pi, 2) / 2, [bits] * 2)
    split("HALF_PI", "pi / 2", mp.pi / 2, [bits] * 3)
    split("HALF_PI_SHORT", "pi / 2", mp.pi / 2, [pick(12, 31)] * 3 + [bits])
    count = pick(4, 20)
    with mp.workprec(64 * count + 64):
        words = [f"0x{int(mp.ldexp(2 / mp.pi, 64 * index)) % 2**64:016x}" for index in range(count)]
    print("// 2 / pi in words of 64 bits, starting with its whole part.")
    print(" \\\n    ".join(textwrap.wrap(f"#define TWO_OVER_PI {', '.join(words)}", 112)))


if __name__ == "__main__":
    print("// Printed by fit.py. Polynomials start with their constant term.\n#pragma once\n\n#if PRECISION == 24")
    constants(24)
    print("#else")
    constants(53)
    print("#endif")
