"""Prints src/ops/maths/constants.h: every table and polynomial of the maths functions."""

import math
import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import gmpy2
from gmpy2 import mpfr

Real: TypeAlias = Any

gmpy2.get_context().precision = 1536
PI, LN2 = gmpy2.const_pi(), gmpy2.const_log2()
INF, NAN = math.inf, math.nan
TINY = 2.0**-60
DIGITS = {"float": 24, "double": 53}


class Edges(NamedTuple):
    """The fields of SbEdges in edges.h."""

    low: float
    below: float
    at_low: float
    high: float
    above: float
    tiny: float
    tiny_mask: int
    tiny_value: float


ITSELF, SIGN = 2**64 - 1, 2**63
LEAST = 5e-324
EDGES = {
    "exp": Edges(-746, 0, 0, 710, INF, TINY, 0, 1),
    "expm1": Edges(-40, -1, -1, 710, INF, TINY, ITSELF, 0),
    "log": Edges(0, NAN, -INF, INF, INF, LEAST, 0, -INF),
    "log1p": Edges(-1, NAN, -INF, INF, INF, TINY, ITSELF, 0),
    "sin": Edges(-INF, NAN, NAN, INF, NAN, TINY, ITSELF, 0),
    "cos": Edges(-INF, NAN, NAN, INF, NAN, TINY, 0, 1),
    "tanh": Edges(-20, -1, -1, 20, 1, TINY, ITSELF, 0),
    "sigmoid": Edges(-746, 0, 0, 40, 1, TINY, 0, 0.5),
    "erf": Edges(-6, -1, -1, 6, 1, LEAST, ITSELF, 0),
    "rsqrt": Edges(0, NAN, INF, INF, 0, LEAST, SIGN, INF),
}


class Fit(NamedTuple):
    """N(t) / D(t), with D(0) = 1, close to `function` on [low, high]."""

    name: str
    about: str
    function: Callable[[Real], Real]
    low: float
    high: float
    degrees: tuple[int, int]
    in_pairs: bool = False


def odd(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    return lambda t: function(gmpy2.sqrt(t)) / gmpy2.sqrt(t)


LOGARITHM = odd(lambda s: 2 * gmpy2.atanh(s))
SINE, ERF = odd(gmpy2.sin), odd(gmpy2.erf)
HALF_TANH = odd(lambda r: gmpy2.tanh(r * LN2 / 2))
FITS = [
    Fit("quick_exp", "2^t", gmpy2.exp2, -0.5, 0.5, (8, 0)),
    Fit("quick_expm1", "(2^t - 1) / t", lambda t: gmpy2.expm1(t * LN2) / t, -0.5, 0.5, (8, 0)),
    Fit("quick_tanh", "tanh(r ln(2) / 2) / r, t = r^2", HALF_TANH, 0, 0.25, (1, 2)),
    Fit("quick_log", "2 atanh(s) / s, t = s^2", LOGARITHM, 0, 0.02944, (5, 0)),
    Fit("quick_sin", "sin(r) / r, t = r^2", SINE, 0, 2.468, (6, 0)),
    Fit("quick_erf", "erf(x) / x, t = x^2", ERF, 0, 16, (8, 7)),
    Fit("pair_expm1", "expm1(t) / t", lambda t: gmpy2.expm1(t) / t, -0.347, 0.347, (14, 0), True),
    Fit("pair_log", "2 atanh(s) / s, t = s^2", LOGARITHM, 0, 0.02944, (10, 0), True),
    Fit("pair_sin", "sin(r) / r, t = r^2", SINE, 0, 2.5, (10, 0), True),
    Fit("pair_erf", "erf(x) / x, t = x^2", ERF, 0, 36, (16, 16), True),
]


def horner(coefficients: list[Real], t: Real) -> Real:
    value = mpfr(0)
    for coefficient in reversed(coefficients):
        value = value * t + coefficient
    return value


def samples(fit: Fit, count: int) -> list[tuple[Real, Real]]:
    """At Chebyshev's nodes, where least squares come close to the least maximum error."""
    shares = [(1 - gmpy2.cos(PI * (i + 0.5) / count)) / 2 for i in range(count)]
    return [(t, fit.function(t)) for t in (fit.low + (fit.high - fit.low) * s for s in shares)]


def least_squares(rows: list[list[Real]]) -> list[Real]:
    """Each row is an equation, with its right side last."""
    size = len(rows[0]) - 1
    system = [[sum(r[i] * r[j] for r in rows) for j in range(size + 1)] for i in range(size)]
    for i in range(size):
        pivot = [value / system[i][i] for value in system[i]]
        system = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in system]
        system[i] = pivot
    return [row[-1] for row in system]


def solve(fit: Fit) -> tuple[list[Real], list[Real]]:
    """N - f D is linear in the unknowns. Divided by f and the last D, it is the relative error."""
    above, below = fit.degrees
    points = samples(fit, 96)
    denominator = [mpfr(1)]
    for _ in range(4 if below else 1):
        rows = []
        for t, f in points:
            weight = 1 / (f * horner(denominator, t))
            terms = [t**i for i in range(above + 1)] + [-f * t**i for i in range(1, below + 1)]
            rows.append([weight * term for term in [*terms, f]])
        solution = least_squares(rows)
        denominator = [mpfr(1), *solution[above + 1 :]]
    return solution[: above + 1], denominator


def split(value: Real, count: int) -> list[float]:
    """Doubles whose sum is closest to the value."""
    return [float(value), *split(value - float(value), count - 1)] if count else []


def table(kind: str, name: str, entries: list[str]) -> str:
    return f"SB_TABLE {kind} sb_{name}[] = {{\n" + "".join(f"    {e},\n" for e in entries) + "};"


def braced(entries: list[str]) -> str:
    return f"{{{', '.join(entries)}}}"


def polynomials(fit: Fit) -> Iterator[str]:
    stored = [[split(c, 2 if fit.in_pairs else 1) for c in side] for side in solve(fit)]
    above, below = ([sum(map(mpfr, parts)) for parts in side] for side in stored)
    error = max(abs(horner(above, t) / horner(below, t) / f - 1) for t, f in samples(fit, 1000))
    yield (
        f"\n/// {fit.about}, for t in [{fit.low}, {fit.high}]; "
        f"relative error 2^{float(gmpy2.log2(error)):.1f}."
    )
    for suffix, side in zip(("", "_divisor"), stored, strict=True):
        if len(side) > 1:
            spelt = [[part.hex() for part in parts] for parts in side]
            entries = [braced(parts) if fit.in_pairs else parts[0] for parts in spelt]
            yield table("SbPair" if fit.in_pairs else "double", fit.name + suffix, entries)


def words(value: Real, count: int) -> list[str]:
    """The first words of the fraction."""
    bits = int(gmpy2.floor(gmpy2.mul_2exp(value, 64 * count)))
    return [f"0x{bits >> 64 * i & ITSELF:016x}" for i in reversed(range(count))]


def wide(name: str, value: Real) -> str:
    exponent, fraction = gmpy2.frexp(value)
    return f"SB_TABLE SbWide sb_wide_{name} = {{{braced(words(fraction, 4))}, {exponent}, 0}};"


def edges_entry(name: str, edges: Edges) -> str:
    spelt = ["0x" + struct.pack(">d", value).hex() for value in edges]
    spelt[Edges._fields.index("tiny_mask")] = hex(edges.tiny_mask)
    return f"/* {name} */ {braced(spelt)}"


def in_steps(value: Real, bits: int) -> Real:
    return gmpy2.rint(value * 2**bits) / 2**bits


def exp_tables(kind: str, entries: int, degree: int) -> dict[str, list[Real]]:
    """This and the next are for estimates_simd.hpp, which says why they leave its steps exact."""
    powers = [gmpy2.exp2(mpfr(j) / entries) for j in range(entries)]
    reach = 0.352 / entries
    tail = Fit("", "", lambda t: (gmpy2.expm1(t) - t) / t**2, -reach, reach, (degree, 0))
    return {
        "ln2": [LN2, LN2 - mpfr(LN2, DIGITS[kind])],
        "powers": powers,
        "corrections": [gmpy2.log(power / mpfr(power, DIGITS[kind])) for power in powers],
        "tail": solve(tail)[0],
    }


def log_tables(kind: str, degree: int) -> dict[str, list[Real]]:
    centres = [mpfr(48 + j) / 64 if j < 16 else mpfr(16 + j) / 32 for j in range(32)]
    # Leaning towards 1 keeps the logarithm's two terms from cancelling next to it.
    inverses = [in_steps(1 / c - 0.003, 5) if c < 1 else in_steps(1 / c, 6) for c in centres]
    logarithms = [-gmpy2.log(inverse) for inverse in inverses]
    bits = {"float": 18, "double": 42}[kind]
    tail = Fit(
        "", "", lambda t: (gmpy2.log1p(t) - t + t * t / 2) / t**3, -0.027, 0.027, (degree, 0)
    )
    return {
        "ln2": [in_steps(LN2, bits), LN2 - in_steps(LN2, bits)],
        "inverses": inverses,
        "highs": [in_steps(value, bits) for value in logarithms],
        "lows": [value - in_steps(value, bits) for value in logarithms],
        "tail": solve(tail)[0],
    }


def table_struct(name: str, kind: str, tables: dict[str, list[Real]]) -> Iterator[str]:
    yield f"struct {name} {{"
    for member, values in tables.items():
        spelt = [float(mpfr(value, DIGITS[kind])).hex() for value in values]
        if kind == "float":
            spelt = [text.replace("0000000p", "p") + "F" for text in spelt]
        yield f"  alignas(64) static constexpr {kind} {member}[] = {{"
        yield from (f"      {', '.join(spelt[i : i + 4])}," for i in range(0, len(spelt), 4))
        yield "  };"
    yield "};"


def lines() -> Iterator[str]:
    yield "#pragma once\n\n// Written by scripts/generate_constants.py.\n// clang-format off\n"
    yield '#include "ops/maths/edges.h"\n#include "ops/maths/pair.h"\n#include "ops/maths/wide.h"\n'
    yield table("SbEdges", "edges", [edges_entry(*item) for item in EDGES.items()])
    yield "\n/// The bits of 1 / pi, from the one worth 2^127."
    yield table("sb_u64", "inverse_pi_words", words(1 / PI / 2**128, 22)) + "\n"
    for name, value in (("pi", PI), ("ln2", LN2), ("log2e", 1 / LN2)):
        yield wide(name, value)
    yield wide("erf_slope", 2 / gmpy2.sqrt(PI))
    yield "\n#if SB_FLOAT64"
    for name, value, count in (("PI", PI, 3), ("LN2", LN2, 2)):
        for number, part in enumerate(split(value, count), 1):
            yield f"#define SB_{name}_{number} ({part.hex()})"
    yield f"#define SB_INVERSE_PI {float(1 / PI).hex()}\n#define SB_LOG2E {float(1 / LN2).hex()}"
    for fit in FITS:
        yield from polynomials(fit)
    yield "#endif\n\n#ifndef SB_DEVICE"
    yield from table_struct("SbShortFloatExp", "float", exp_tables("float", 8, 3))
    yield from table_struct("SbFloatExp", "float", exp_tables("float", 32, 2))
    yield from table_struct("SbDoubleExp", "double", exp_tables("double", 32, 5))
    yield from table_struct("SbFloatLog", "float", log_tables("float", 3))
    yield from table_struct("SbDoubleLog", "double", log_tables("double", 8))
    yield "#endif"


if __name__ == "__main__":
    print(*lines(), sep="\n")
