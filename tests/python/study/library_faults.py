"""Real faults of the libraries. Each has a test that confirms it without the judge."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from study import operations as ops
from study import reference
from study.formats import (
    is_half,
    is_integer,
    is_subnormal,
    limits,
    part_type,
    ulp,
    widened,
    working_type,
)
from study.kernels.picks import tied
from study.kernels.sums import parts
from study.libraries import LIBRARIES
from study.significance import MARGIN, errors, is_beyond_rounding, worst_honest_error

_QUADRATIC = ("norm", "vecdot", "matmul", *ops.SPREADS, "multiply", "divide", "abs")


class LibraryFault(NamedTuple):
    sources: tuple[str, ...]
    ops: tuple[str, ...]
    what: str
    causes: tuple[str, ...]
    """Any one of these is right. There are none for a fault outside the judge's kinds."""
    shows_in: Callable


def _is_beyond(case):
    return is_beyond_rounding(case.problem, case.outputs, case.rules)


def _floating(arrays):
    return [x for x in arrays if isinstance(x, np.ndarray) and not is_integer(x.dtype)]


def _with_inputs(problem, change):
    inputs = [change(x) if _floating([x]) else x for x in problem.inputs]
    return replace(problem, inputs=tuple(inputs))


def _in_float32(problem):
    return _with_inputs(problem, lambda x: x.astype(np.float32))


def _has_subnormals(arrays):
    return any(is_subnormal(part).any() for x in _floating(arrays) for part in parts(x))


def _flushes(case):
    problem, ours = case.problem, reference.ours(case.problem)
    if (
        problem.op not in ops.PICKS
        and _floating(ours)
        and _has_subnormals([ours[0][case.outputs[0] == 0]])
    ):
        return True
    if problem.op in ops.TRANSFORMS:
        # The terms may be divided by their number first.
        ours = [*ours, *(x / x.dtype.type(x.size) for x in _floating(problem.inputs))]
    if problem.op in ("norm", *ops.SPREADS):
        ours = [*ours, *(part * part for x in _floating(problem.inputs) for part in parts(x))]
    return _has_subnormals([*problem.inputs, *ours]) and _is_beyond(case)


def _sizes(case):
    """The magnitudes of the finite inputs that are not zero."""
    sizes = np.concatenate([np.abs(widened(x)).ravel() for x in _floating(case.problem.inputs)])
    return sizes[np.isfinite(sizes) & (sizes > 0)].astype(np.longdouble)


def _overflows(case):
    """A result is wrongly infinite or NaN, or a quotient 0, where the terms could overflow."""
    problem, y = case.problem, case.outputs[0]
    if is_integer(problem.x.dtype) or (np.isfinite(y).all() and problem.op != "divide"):
        return False
    sizes = _sizes(case)
    reach = (sizes**2 if problem.op in _QUADRATIC else sizes).sum()
    if problem.op in ops.TRANSFORMS:
        # Bluestein's method convolves, which multiplies by the length once more.
        reach *= y.size
    return 4 * reach > float(limits(y.dtype).max) and _is_beyond(case)


def _sum_of_shares_overflows(case):
    """Whole rows are -inf, just where the largest share is under one over the largest number."""
    y, axis = case.outputs[0], case.problem.arguments.get("axis", -1)
    if y.dtype != np.float16 or y.size == 0:
        return False
    largest = widened(reference.most_exact(case.problem)).max(axis)
    is_lost = np.isneginf(y).all(axis)
    return is_lost.any() and (largest[is_lost] < -np.log(float(limits(y.dtype).max)) + 0.01).all()


def _squares_underflow(case):
    """Even the largest square is so small that the subnormals' spacing shows."""
    x, y = case.problem.x, case.outputs[0]
    if is_integer(x.dtype) or _sizes(case).max(initial=0) ** 2 > 64 * float(limits(x.dtype).tiny):
        return False
    exact = reference.most_exact(case.problem)
    # A 16-bit result of float32 arithmetic has no more than its last rounding to lose.
    margin = 1 if is_half(y.dtype) else MARGIN
    is_off = errors(y, exact) > margin * ulp(np.abs(widened(exact)), part_type(y.dtype))
    return (is_off | ((y == 0) & (exact != 0))).any()


def _rounds_to_16_bits_on_the_way(case):
    """The error is more than float32 arithmetic and one last rounding can make."""
    if not is_half(case.outputs[0].dtype):
        return False
    single = _in_float32(case.problem)
    exact, y = reference.most_exact(single), case.outputs[0]
    slack = MARGIN * (worst_honest_error(single, exact) + ulp(widened(exact), exact.dtype))
    is_off = errors(y, exact) > ulp(widened(y), y.dtype) / 2 + slack
    if case.problem.op == "index_add" and y.ndim == 1:
        # Rounding each step may also land on the odd side of an exact tie.
        stepwise = case.problem.x.copy()
        np.add.at(stepwise, *case.problem.inputs[1:])
        is_off |= tied(y, stepwise).all()
    return (is_off & ~tied(y, reference.most_exact(case.problem))).any()


def _wraps_in_own_type(case):
    if not is_integer(case.problem.x.dtype):
        return False
    exact, y = reference.most_exact(case.problem), case.outputs[0]
    return (y != exact).any() and (y == exact.astype(case.problem.x.dtype)).all()


def _scale_has_16_bits(case):
    """The results are the right ones times a factor that float32 rounding cannot explain."""
    if case.problem.x.dtype != np.float16:
        return False
    exact, y = reference.most_exact(case.problem), case.outputs[0]
    finite = np.isfinite(exact) & np.isfinite(y)
    exact, y = exact[finite], y[finite]
    factor = np.vdot(exact, y).real / np.vdot(exact, exact).real
    fits = np.linalg.norm(y - factor * exact) < 1e-6 * np.linalg.norm(exact)
    return fits and abs(factor - 1) > 1e-6


def _loses_last_bits(case):
    """The error is over 25 roundings, where SciPy's is about 3."""
    exact, y = reference.most_exact(case.problem), case.outputs[0]
    if part_type(y.dtype) != np.float64:
        return False
    exact, y = exact[np.isfinite(exact)], y[np.isfinite(exact)]
    return 25 * 2.0**-53 < np.linalg.norm(y - exact) / np.linalg.norm(exact) < 1e-12


def _converts_through_float32(case):
    y = case.outputs[0]
    twice = case.problem.x.real.astype(working_type(y.dtype)).astype(y.dtype)
    return is_half(y.dtype) and tied(y, twice).all() and _is_beyond(case)


def _misranks_nan(case):
    return (case.problem.x != case.problem.x).any() and _is_beyond(case)


def _small_arguments_lose_digits(case):
    x = case.problem.x
    return is_half(x.dtype) and (np.abs(x) < 1e-3).any() and _is_beyond(case)


def _exponential_overflows(case):
    """1 / (1 + exp(-x)) is then 0, though the right result is a subnormal."""
    lost = (case.outputs[0] == 0) & (reference.most_exact(case.problem) != 0)
    return np.isinf(np.exp(-case.problem.x[lost].astype(working_type(case.problem.x.dtype)))).any()


def _reciprocal_overflows(case):
    x, divisor = np.broadcast_arrays(*case.problem.inputs)
    lost = ~np.isfinite(case.outputs[0]) & np.isfinite(reference.most_exact(case.problem))
    return x.dtype.kind == "c" and np.isinf(1 / np.abs(divisor[lost])).any()


def _one_part_spoils_the_other(case):
    if case.problem.x.dtype.kind != "c":
        return False
    y, exact = case.outputs[0], reference.most_exact(case.problem)
    spoilt = (np.isnan(y.real) > np.isnan(exact.real)) | (np.isnan(y.imag) > np.isnan(exact.imag))
    return (spoilt & ~np.isfinite(exact)).any()


def _infinity_becomes_nan(case):
    return (np.isnan(case.outputs[0]) & np.isinf(reference.most_exact(case.problem))).any()


_EVERY = tuple(LIBRARIES)
_NARROW = ("narrow_accumulator", "narrow_operands")

LIBRARY_FAULTS = (
    LibraryFault(
        _EVERY,
        (*ops.SUMS, *ops.TRANSFORMS, *_QUADRATIC),
        "A sum, square or product overflows on the way",
        ("intermediate_overflow",),
        _overflows,
    ),
    LibraryFault(
        _EVERY,
        ("norm", "std", "divide", "abs"),
        "Squares underflow",
        ("intermediate_overflow", "flush_to_zero"),
        _squares_underflow,
    ),
    LibraryFault(
        ("scipy", "torch", "jax"),
        ("sigmoid",),
        "exp(-x) overflows where the result is subnormal",
        ("intermediate_overflow", "flush_to_zero"),
        _exponential_overflows,
    ),
    LibraryFault(
        ("numpy", "torch", "jax"),
        ("mean", "add", "subtract", "index_add"),
        "A real factor is applied as a complex one, so an infinite or NaN part spoils the other",
        (),
        _one_part_spoils_the_other,
    ),
    LibraryFault(
        ("numpy",),
        ("divide",),
        "The reciprocal of a subnormal complex divisor overflows",
        ("intermediate_overflow",),
        _reciprocal_overflows,
    ),
    LibraryFault(
        ("torch",),
        ("log_softmax",),
        "The sum of a long float16 row is stored in float16, and overflows",
        ("intermediate_overflow",),
        _sum_of_shares_overflows,
    ),
    LibraryFault(("jax",), ("tanh",), "float64 tanh is over 4 ulp off", (), _is_beyond),
    LibraryFault(("scipy",), ("norm",), "Two infinities give NaN", (), _infinity_becomes_nan),
    LibraryFault(("jax",), ops.ALL, "Subnormals are flushed", ("flush_to_zero",), _flushes),
    LibraryFault(
        ("numpy",),
        ops.SUMS,
        "16-bit sums round at each step",
        _NARROW,
        _rounds_to_16_bits_on_the_way,
    ),
    LibraryFault(
        ("torch", "jax"),
        ("index_add", "vecdot", "cumsum"),
        "16-bit products or running sums round at each step",
        _NARROW,
        _rounds_to_16_bits_on_the_way,
    ),
    LibraryFault(
        ("numpy",), ("vecdot",), "Integers add up in their own type", _NARROW, _wraps_in_own_type
    ),
    LibraryFault(
        ("numpy",),
        ops.TRANSFORMS,
        "For float16 input, the scale is rounded to float16",
        ("wrong_scale",),
        _scale_has_16_bits,
    ),
    LibraryFault(
        ("torch",),
        ops.TRANSFORMS,
        "A float64 transform of some lengths loses 4 to 6 bits",
        (),
        _loses_last_bits,
    ),
    LibraryFault(
        ("torch", "jax"),
        ("astype",),
        "A conversion to 16 bits goes through float32, and so rounds twice",
        ("narrow_operands",),
        _converts_through_float32,
    ),
    LibraryFault(("torch",), ("mode",), "A NaN upsets the count", ("nan_dropped",), _misranks_nan),
    LibraryFault(
        ("jax",), ("topk",), "A negative NaN ranks lowest", ("nan_dropped",), _misranks_nan
    ),
    LibraryFault(
        ("torch",),
        ("erf",),
        "16-bit erf of a small number has no right digit",
        (),
        _small_arguments_lose_digits,
    ),
)


@np.errstate(all="ignore")
def confirmed_in(case):
    return [
        fault
        for fault in LIBRARY_FAULTS
        if case.source in fault.sources and case.problem.op in fault.ops and fault.shows_in(case)
    ]
