"""Prints every table and polynomial of the maths functions, for one of two files in src/ops/maths.

Its argument is `constants.h`, which devices compile too, or `tables.hpp`, for the vector units.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import gmpy2
from gmpy2 import mpfr

Real: TypeAlias = Any

gmpy2.get_context().precision = 1536
PI, LN2 = gmpy2.const_pi(), gmpy2.const_log2()
LOG10E = 1 / gmpy2.log(10)
DIGITS = {"float": 24, "double": 53}


class Fit(NamedTuple):
    """N(t) / D(t), with D(0) = 1, close to `function` on [low, high]."""

    name: str
    about: str
    function: Callable[[Real], Real]
    low: float
    high: float
    degrees: tuple[int, int]
    double_double: bool = False


def odd(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    return lambda t: function(gmpy2.sqrt(t)) / gmpy2.sqrt(t)


LOGARITHM = odd(lambda s: 2 * gmpy2.atanh(s))
LOG2 = odd(lambda s: 2 * gmpy2.atanh(s) / LN2)
SINE, ERF = odd(gmpy2.sin), odd(gmpy2.erf)
HALF_TANH = odd(lambda r: gmpy2.tanh(r * LN2 / 2))
FITS = [
    Fit("quick_exp", "2^t", gmpy2.exp2, -0.5, 0.5, (8, 0)),
    Fit("quick_expm1", "(2^t - 1) / t", lambda t: gmpy2.expm1(t * LN2) / t, -0.5, 0.5, (8, 0)),
    Fit("quick_tanh", "tanh(r ln(2) / 2) / r, t = r^2", HALF_TANH, 0, 0.25, (1, 2)),
    Fit("quick_log", "2 atanh(s) / s, t = s^2", LOGARITHM, 0, 0.02944, (5, 0)),
    Fit("quick_sin", "sin(r) / r, t = r^2", SINE, 0, 2.468, (6, 0)),
    Fit("quick_erf", "erf(x) / x, t = x^2", ERF, 0, 16, (8, 7)),
    Fit("quick_atan", "atan(r) / r, t = r^2", odd(gmpy2.atan), 0, 0.1716, (8, 0)),
    Fit("quick_precise_log2", "2 atanh(s) / s / ln(2), t = s^2", LOG2, 0, 0.02944, (7, 0)),
    Fit("dd_expm1", "expm1(t) / t", lambda t: gmpy2.expm1(t) / t, -0.347, 0.347, (14, 0), True),
    Fit("dd_log", "2 atanh(s) / s, t = s^2", LOGARITHM, 0, 0.02944, (10, 0), True),
    Fit("dd_sin", "sin(r) / r, t = r^2", SINE, 0, 2.5, (10, 0), True),
    Fit("dd_erf", "erf(x) / x, t = x^2", ERF, 0, 36, (16, 16), True),
    Fit("dd_atan", "atan(r) / r, t = r^2", odd(gmpy2.atan), 0, 0.1716, (16, 0), True),
    Fit("dd_precise_log", "2 atanh(s) / s, t = s^2", LOGARITHM, 0, 0.02944, (12, 0), True),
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
    stored = [[split(c, 2 if fit.double_double else 1) for c in side] for side in solve(fit)]
    above, below = ([sum(map(mpfr, parts)) for parts in side] for side in stored)
    error = max(abs(horner(above, t) / horner(below, t) / f - 1) for t, f in samples(fit, 1000))
    yield (
        f"\n/// {fit.about}, for t in [{fit.low}, {fit.high}]; "
        f"relative error 2^{float(gmpy2.log2(error)):.1f}."
    )
    for suffix, side in zip(("", "_divisor"), stored, strict=True):
        if len(side) > 1:
            spelt = [[part.hex() for part in parts] for parts in side]
            entries = [braced(parts) if fit.double_double else parts[0] for parts in spelt]
            kind = "SbDoubleDouble" if fit.double_double else "double"
            yield table(kind, fit.name + suffix, entries)


def words(value: Real, count: int) -> list[str]:
    """The first words of the fraction."""
    bits = int(gmpy2.floor(gmpy2.mul_2exp(value, 64 * count)))
    return [f"0x{bits >> 64 * i & 2**64 - 1:016x}" for i in reversed(range(count))]


def wide(name: str, value: Real) -> str:
    exponent, fraction = gmpy2.frexp(value)
    return f"SB_TABLE SbWide sb_wide_{name} = {{{braced(words(fraction, 4))}, {exponent}, 0}};"


def in_steps(value: Real, bits: int) -> Real:
    return gmpy2.rint(value * 2**bits) / 2**bits


def fitted(function: Callable[[Real], Real], low: float, high: float, degree: int) -> list[Real]:
    return solve(Fit("", "", function, low, high, (degree, 0)))[0]


def pair(value: Real, kind: str) -> list[Real]:
    return [value, value - mpfr(value, DIGITS[kind])]


def exp_tables(kind: str, entries: int, degree: int) -> dict[str, list[Real]]:
    """This and the next few are for the routes in pairs, which say why they leave steps exact."""
    powers = [gmpy2.exp2(mpfr(j) / entries) for j in range(entries)]
    reach = 0.352 / entries
    return {
        "ln2": [LN2, LN2 - mpfr(LN2, DIGITS[kind])],
        "powers": powers,
        "corrections": [gmpy2.log(power / mpfr(power, DIGITS[kind])) for power in powers],
        "tail": fitted(lambda t: (gmpy2.expm1(t) - t) / t**2, -reach, reach, degree),
    }


def log_tables(kind: str, degree: int) -> dict[str, list[Real]]:
    centres = [mpfr(48 + j) / 64 if j < 16 else mpfr(16 + j) / 32 for j in range(32)]
    # Leaning towards 1 keeps the logarithm's two terms from cancelling next to it.
    inverses = [in_steps(1 / c - 0.003, 5) if c < 1 else in_steps(1 / c, 6) for c in centres]
    logarithms = [-gmpy2.log(inverse) for inverse in inverses]
    bits = {"float": 18, "double": 42}[kind]
    return {
        "ln2": [in_steps(LN2, bits), LN2 - in_steps(LN2, bits)],
        "inverses": inverses,
        "highs": [in_steps(value, bits) for value in logarithms],
        "lows": [value - in_steps(value, bits) for value in logarithms],
        "tail": fitted(lambda t: (gmpy2.log1p(t) - t + t * t / 2) / t**3, -0.027, 0.027, degree),
    }


def erf_tables(kind: str, steps: int, reach: int) -> dict[str, list[Real]]:
    """The function and its slope at each multiple of 1 / steps, as a pair each."""
    points = [mpfr(j) / steps for j in range(steps * reach)]
    slopes = [2 / gmpy2.sqrt(PI) * gmpy2.exp(-x * x) for x in points]
    values = [value for row in zip(map(gmpy2.erf, points), slopes, strict=True) for value in row]
    return {"rows": [part for value in values for part in pair(value, kind)]}


def short_erf_tables() -> dict[str, list[Real]]:
    """The same at 32 multiples of 1 / 8, in columns, and a fit of what the tangent there leaves."""
    rows = erf_tables("float", 8, 4)["rows"]
    columns = ("highs", "lows", "slopes", "slope_lows")
    tables = {name: rows[i::4] for i, name in enumerate(columns)}

    def tail(j: int) -> list[Real]:
        point, value, slope = mpfr(j) / 8, tables["highs"][j], tables["slopes"][j]
        return fitted(
            lambda d: (gmpy2.erf(point + d) - value - slope * d) / d**2, -1 / 16, 1 / 16, 4
        )

    tails = zip(*map(tail, range(32)), strict=True)
    return tables | {f"tail_{power}": list(column) for power, column in enumerate(tails)}


def sine_tables(kind: str, degree: int) -> dict[str, list[Real]]:
    """At each multiple of pi / 32 in a half turn, and the series from their second terms on."""
    tables = {"step": pair(PI / 32, kind)}
    for name, first in (("sine", 0), ("cosine", 16)):
        pairs = [pair(in_steps(gmpy2.sin(PI * (first + j) / 32), 200), kind) for j in range(32)]
        tables[f"{name}_highs"], tables[f"{name}_lows"] = map(list, zip(*pairs, strict=True))
    return tables | {
        "sine_tail": fitted(lambda t: (SINE(t) - 1) / t, 0, 0.00242, degree),
        "cosine_tail": fitted(lambda t: (gmpy2.cos(gmpy2.sqrt(t)) - 1) / t, 0, 0.00242, degree),
    }


def atan_tables(kind: str, degree: int) -> dict[str, list[Real]]:
    bits = DIGITS[kind] - 3
    angles = [gmpy2.atan(mpfr(j) / 32) for j in range(32)]
    return {
        "right_angle": [in_steps(PI / 2, bits), PI / 2 - in_steps(PI / 2, bits)],
        "highs": [in_steps(angle, bits) for angle in angles],
        "lows": [angle - in_steps(angle, bits) for angle in angles],
        "tail": fitted(lambda t: (odd(gmpy2.atan)(t) - 1) / t, 0, 0.000253, degree),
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


def constants() -> Iterator[str]:
    yield "".join(f'#include "ops/maths/{name}.h"\n' for name in ("double_double", "edges", "wide"))
    yield "/// The bits of 1 / pi, from the one worth 2^127."
    yield table("sb_u64", "inverse_pi_words", words(1 / PI / 2**128, 22)) + "\n"
    for name, value in (("pi", PI), ("ln2", LN2), ("log2e", 1 / LN2), ("log10e", LOG10E)):
        yield wide(name, value)
    yield wide("erf_slope", 2 / gmpy2.sqrt(PI))
    yield "\n#if SB_FLOAT64"
    for name, value, count in (
        ("PI", PI, 3),
        ("LN2", LN2, 2),
        ("LOG2E", 1 / LN2, 2),
        ("LOG10E", LOG10E, 2),
    ):
        for number, part in enumerate(split(value, count), 1):
            yield f"#define SB_{name}_{number} ({part.hex()})"
    yield f"#define SB_INVERSE_PI {float(1 / PI).hex()}"
    for fit in FITS:
        yield from polynomials(fit)
    yield "#endif"


def tables() -> Iterator[str]:
    yield from table_struct("SbShortFloatExp", "float", exp_tables("float", 8, 3))
    yield from table_struct("SbFloatExp", "float", exp_tables("float", 32, 2))
    yield from table_struct("SbDoubleExp", "double", exp_tables("double", 32, 5))
    yield from table_struct("SbFloatLog", "float", log_tables("float", 3))
    yield from table_struct("SbDoubleLog", "double", log_tables("double", 8))
    yield from table_struct("SbShortFloatErf", "float", short_erf_tables())
    yield from table_struct("SbFloatErf", "float", erf_tables("float", 128, 4))
    yield from table_struct("SbDoubleErf", "double", erf_tables("double", 64, 6))
    yield from table_struct("SbFloatSine", "float", sine_tables("float", 1))
    yield from table_struct("SbDoubleSine", "double", sine_tables("double", 3))
    yield from table_struct("SbFloatAtan", "float", atan_tables("float", 1))
    yield from table_struct("SbDoubleAtan", "double", atan_tables("double", 3))


if __name__ == "__main__":
    lines = {"constants.h": constants, "tables.hpp": tables}[sys.argv[1]]()
    print("#pragma once\n\n// Written by scripts/generate_constants.py.\n// clang-format off\n")
    print(*lines, sep="\n")
