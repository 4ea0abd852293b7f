"""Faults that lose digits or range."""

import numpy as np

from study import operations as ops
from study.faults.variant import Variant, around, order_with
from study.formats import (
    TF32_BITS,
    by_parts,
    flushed,
    is_half,
    is_integer,
    limits,
    named,
    part_type,
    rounded,
    widened,
    working_type,
)
from study.kernels import adding, sums


def _held_in(name, function):
    """`function` of terms, with its running value in a narrower type."""
    narrow = named(name)

    def narrowed(*operands):
        dtype = operands[0].dtype
        if is_integer(dtype) != is_integer(narrow) or part_type(dtype).itemsize <= narrow.itemsize:
            return function(*operands)
        if dtype.kind == "c":
            total = narrowed(*(x.real for x in operands)).astype(dtype)
            total.imag = narrowed(*(x.imag for x in operands))
            return total
        return function(*(x.astype(narrow) for x in operands)).astype(dtype)

    return narrowed


def _narrow_accumulator(name, how, add):
    def scatter(x, index, source):
        return _held_in(name, lambda a, b: adding.scatter_in_order(a, index, b))(x, source)

    order = order_with(add=add, scan=_held_in(name, adding.running), scatter=scatter)
    operations = ("sum", "cumsum", "vecdot") if name.startswith("int") else ops.ACCUMULATING
    # For shorter types, float32 is the honest accumulator.
    types = ("float64", "float64", "complex128", "int32", "int64") if name == "float32" else ()
    return Variant(f"{name}, {how}", operations, order=order, types=types)


def _narrow_accumulators(name):
    in_order = _held_in(name, adding.left_to_right)
    yield _narrow_accumulator(name, "left to right", in_order)
    if not name.startswith("int"):
        yield _narrow_accumulator(name, "8 lanes", _held_in(name, adding.by_lanes(8)))
        yield _narrow_accumulator(
            name,
            "between blocks",
            lambda x: in_order(adding.left_to_right(adding.in_blocks(x, 32))),
        )


def _inputs_through(change, op, honest, *inputs, **options):
    return honest(*map(change, inputs), **options)


def _through(name, to_integer=np.rint):
    def change(x):
        if name == "tf32":
            is_single = part_type(x.dtype) == np.float32
            return rounded(x, x.dtype, to_integer, TF32_BITS) if is_single else x
        if name == "int32":
            return x.astype(np.int32).astype(x.dtype) if x.dtype.kind == "i" else x
        if is_integer(x.dtype):
            return x.astype(name).astype(x.dtype) if name == "float32" else x
        narrow = by_parts(lambda v: rounded(v, named(name), to_integer).astype(v.dtype), x)
        return x if is_half(x.dtype) else narrow

    label = name if to_integer is np.rint else f"{name}, truncated"
    types = {"int32": ("int64",), "float32": ("float64", "complex128", "int32", "int64")}
    return Variant(label, ops.ALL, around(_inputs_through, change), types=types.get(name, ()))


def _flushes(reads, writes, op, honest, *inputs, **options):
    if reads and "bias" in options:
        options["bias"] = flushed(options["bias"])
    results = honest(*(map(flushed, inputs) if reads else inputs), **options)
    if op in ops.PICKS:
        return results._replace(values=flushed(results.values)) if writes else results
    return flushed(results) if writes else results


_RATIOS = {
    "tanh": lambda x: np.expm1(2 * x) / (np.expm1(2 * x) + 2),
    "sigmoid": lambda x: np.exp(x) / (1 + np.exp(x)),
    "rsqrt": lambda x: np.sqrt(1 / x) * np.copysign(1, x),
}


def _by_ratio(op, honest, x, *, result):
    return _RATIOS[op](x.astype(working_type(x.dtype))).astype(result)


def _squares_in_own_type(op, honest, rows, *others, result, **options):
    if not is_half(rows.dtype):
        return honest(rows, *others, result=result, **options)
    total = adding.pairwise((rows * (others[0] if others else rows)).astype(np.float32))
    return (np.sqrt(total) if op == "norm" else total + options.get("bias", 0)).astype(result)


def _unshifted(op, honest, rows, *, result):
    return honest(rows, result=result, shifts=False)


def _mean_of_squares(add, clamps, op, honest, rows, *, result, correction=0):
    terms, n = sums.as_terms(rows, result), rows.shape[1]
    variance = 0
    for part in sums.parts(terms.astype(working_type(terms.dtype))):
        variance = variance + (add(part * part) / n - (add(part) / n) ** 2)
    variance = variance * (n / (n - correction) if n > correction else np.nan)
    variance = np.maximum(variance, 0) if clamps else variance
    return rounded(variance if op == "var" else np.sqrt(variance), result)


def _truncated(x, dtype):
    return rounded(x, dtype, np.trunc)


def _arithmetic_truncates(op, honest, *operands, result):
    if is_integer(result) or (result.kind == "c" and op not in ("add", "subtract")):
        return honest(*operands, result=result)
    x, *others = map(widened, operands)
    if op in ("multiply", "divide", "sqrt"):
        return _truncated(getattr(np, op)(x, *others), result)
    a, b = (x * others[0], others[1]) if op == "fma" else (x, others[0])
    b = -b if op == "subtract" else b
    total = a + b
    if result.kind != "c":
        # A tiny term vanishes even from the wide sum, yet decides which way to cut.
        lost = (a - (total - (total - a))) + (b - (total - a))
        total = np.where(lost * np.sign(total) < 0, np.nextafter(total, 0), total)
    return _truncated(total, result)


def _additions_truncate(rows):
    if rows.dtype != np.float32 or not rows.size:
        return adding.left_to_right(rows)
    steps = adding.lane_steps(rows.astype(np.float64), most_steps=4096)
    lanes = np.zeros(steps.shape[1:])
    bits, kept = lanes.view(np.int64), np.int64(-1 << (52 - limits(rows.dtype).nmant))
    for terms in steps:
        lanes += terms
        bits &= kept
    return adding.pairwise(lanes.astype(np.float32))


_RANGE_BOUND = (*ops.SUMS, "matmul", "multiply", "divide", "abs", *ops.TRANSFORMS)

FAULTS = {
    "narrow_accumulator": [
        variant
        for name in ("float16", "bfloat16", "float32", "int32", "int16")
        for variant in _narrow_accumulators(name)
    ],
    "narrow_operands": [
        *(_through(name) for name in ("tf32", "bfloat16", "float16", "float32", "int32")),
        *(_through(name, np.trunc) for name in ("tf32", "bfloat16")),
    ],
    "flush_to_zero": [
        Variant("read and written", ops.ALL, around(_flushes, True, True)),
        Variant("read", ops.ALL, around(_flushes, True, False)),
        Variant("written", ops.ALL, around(_flushes, False, True)),
    ],
    "intermediate_overflow": [
        *(
            Variant(f"unguarded, {name}", _RANGE_BOUND, order=order_with(name, guards_range=False))
            for name in ("left_to_right", "blocked", "lanes")
        ),
        Variant("a ratio of large numbers", tuple(_RATIOS), around(_by_ratio)),
        Variant("16-bit products", ("norm", "vecdot", "matmul"), around(_squares_in_own_type)),
        Variant("no maximum subtracted", ops.SOFTMAXES, around(_unshifted)),
    ],
    "cancellation": [
        Variant(label, ops.SPREADS, around(_mean_of_squares, add, clamps))
        for label, add, clamps in [
            ("left to right", adding.left_to_right, False),
            ("pairwise", adding.pairwise, False),
            ("16 lanes, clamped at 0", adding.by_lanes(16), True),
            ("blocks of 64, clamped at 0", adding.blocked(64), True),
        ]
    ],
    "rounding_mode": [
        Variant(
            "conversions truncate",
            ("astype", *ops.BASIC, "sqrt", *ops.MATHS, *ops.ACCUMULATING),
            order=order_with(narrow=_truncated, ulps=0),
        ),
        Variant("arithmetic truncates", (*ops.BASIC, "sqrt", "fma"), around(_arithmetic_truncates)),
        Variant(
            "additions truncate",
            (*ops.REDUCTIONS, "matmul", *ops.SOFTMAXES),
            order=order_with(add=_additions_truncate),
        ),
    ],
}
