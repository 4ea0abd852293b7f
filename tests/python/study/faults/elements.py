"""Faults in which elements take part: a wrong start, padding, a skipped tail, a lost NaN."""

import numpy as np

from study import operations as ops
from study.faults.variant import Variant, around, order_with
from study.formats import FLOATS, extreme, is_integer, is_real_float, limits, rounded, working_type
from study.kernels import adding
from study.kernels.picks import Picked, at, comparable, last_marked


def _start(name, dtype, largest):
    if is_integer(dtype) or name == "0":
        return 0
    info, sign = limits(dtype), -1 if largest else 1
    return {"least normal": info.tiny, "finite limit": sign * info.max, "1e4": sign * 1e4}[name]


def _search_starts_from(name, op, honest, rows, **options):
    slots = options.get("k", 1)
    start = np.full((len(rows), slots), _start(name, rows.dtype, ops.seeks_largest(op, options)))
    values, indices, _ = honest(np.hstack([start.astype(rows.dtype), rows]), **options)
    kept = slice(1 if op in ops.RUNNING else 0, None)
    return Picked(values[:, kept], np.maximum(indices[:, kept] - slots, 0))


def _padded(rows, width):
    return np.hstack([rows, np.zeros((len(rows), -rows.shape[1] % width), rows.dtype)])


def _zero_lanes_compete(width, op, honest, rows, **options):
    kept = slice(rows.shape[1] if op in ops.SORTS else None)
    if op in ops.SOFTMAXES:
        return honest(_padded(rows, width), **options)[:, : rows.shape[1]]
    values, indices, counts = honest(_padded(rows, width), **options)
    return Picked(values[:, kept], indices[:, kept], counts)


def _zero_lanes_deviate(width, op, honest, rows, *, result, correction=0):
    """The second pass subtracts the mean from the padding too."""
    n, terms = rows.shape[1], rows.astype(np.result_type(working_type(rows.dtype), np.float32))
    deviations = _padded(terms, width) - adding.pairwise(terms)[:, None] / n
    variance = adding.pairwise(np.abs(deviations) ** 2) / (n - correction)
    return rounded(variance if op == "var" else np.sqrt(variance), result)


def _sum_starts_from(label, start):
    return Variant(
        label,
        ("sum", "mean", "norm", "vecdot", "cumsum", "matmul", *ops.SOFTMAXES),
        order=order_with(
            add=lambda rows: adding.left_to_right(np.hstack([start(rows), rows])),
            scan=lambda rows: adding.running(np.hstack([start(rows), rows]))[:, 1:],
        ),
    )


def _full(n, block):
    """Rows shorter than a block take a scalar path that works."""
    return n - n % block or n


def _pick_skips_tail(block, op, honest, rows, **options):
    n, seen = rows.shape[1], _full(rows.shape[1], block)
    if seen == n or options.get("k", 0) > seen:
        return honest(rows, **options)
    picked = honest(rows[:, :seen], **options)
    if op not in (*ops.SORTS, *ops.RUNNING):
        return picked
    tail = np.arange(seen, n) if op in ops.SORTS else picked.indices[:, -1:]
    indices = np.hstack([picked.indices, np.broadcast_to(tail, (len(rows), n - seen))])
    return Picked(at(rows, indices), indices)


def _without_tail(x, block, axis=-1):
    x = x.copy()
    np.moveaxis(x, axis, 0)[_full(x.shape[axis], block) :] = 0
    return x


def _skips_tail(block, op, honest, *inputs, **options):
    if op in ops.PICKS:
        return _pick_skips_tail(block, op, honest, *inputs, **options)
    if op in ops.ELEMENTWISE:
        return _without_tail(honest(*inputs, **options), block)
    if op in ops.TRANSFORMS and options["lengths"]:
        return honest(_without_tail(inputs[0], block, options["lengths"][-1][0]), **options)
    if op == "index_add":
        return honest(inputs[0], _without_tail(inputs[1], block, axis=0), **options)
    return honest(*inputs, **options)


def _tail_skipped(block):
    order = order_with(
        add=lambda rows: adding.by_lanes(min(block, 32))(_without_tail(rows, block)),
        scan=lambda rows: adding.running(_without_tail(rows, block)),
    )
    return Variant(f"blocks of {block}", ops.ALL, around(_skips_tail, block), order=order)


def _nan_ranked(rank, op, honest, rows, **options):
    if not is_real_float(rows.dtype):
        return honest(rows, **options)
    keys = comparable(rows)
    loser = extreme(keys.dtype, not ops.seeks_largest(op, options))
    stand_in = {
        "skipped": loser,
        "kept only if first": np.where(np.arange(rows.shape[1]) == 0, np.nan, loser),
        "lowest": -np.inf,
        "by its sign": np.copysign(np.inf, keys),
    }[rank]
    indices = honest(np.where(keys != keys, stand_in, keys), **options).indices
    return Picked(at(rows, indices), indices)


def _number_replaces_nan(op, honest, rows, **options):
    """`best = best > x ? best : x` takes a NaN, and then whatever follows it."""
    keys, positions = comparable(rows), np.arange(rows.shape[1])
    if not (keys != keys).any():
        return honest(rows, **options)
    restart = last_marked(np.hstack([np.zeros_like(keys[:, :1], bool), (keys != keys)[:, :-1]]))
    loser = extreme(keys.dtype, "max" not in op)
    indices = honest(np.where(positions < restart[:, -1:], loser, keys), **options).indices
    indices = np.maximum(indices, restart[:, -1:])
    return Picked(at(rows, indices), indices)


def _pair_drops_nan(by_comparison, op, honest, x, y, *, result):
    if by_comparison:
        return np.where(x > y if op == "maximum" else x < y, x, y).astype(result)
    return honest(np.where(x != x, y, x), np.where(y != y, x, y), result=result)


def _nan_terms_masked(op, honest, *operands, **options):
    return honest(*(np.where(x != x, x.dtype.type(0), x) for x in operands), **options)


def _clamp_drops_nan(op, honest, x, *, result):
    """The argument is clamped to where the function is flat, by `fmax` and `fmin`."""
    return honest(np.fmax(x, -limits(x.dtype).max), result=result)


_SEARCHES = (*ops.EXTREMES, *ops.RUNNING)
_CLAMPED = ("exp", "expm1", "tanh", "sigmoid", "erf", *ops.SOFTMAXES)
_PADDED = (*ops.EXTREMES, *ops.SORTS, "topk", "kthvalue", "mode", *ops.SOFTMAXES)

FAULTS = {
    "start_value": [
        *(
            Variant(
                f"from {name}",
                (*_SEARCHES, "topk"),
                around(_search_starts_from, name),
                types=() if name == "0" else FLOATS,
            )
            for name in ("0", "least normal", "finite limit", "1e4")
        ),
        *(
            Variant(f"zeros pad to {width}", _PADDED, around(_zero_lanes_compete, width))
            for width in (8, 32)
        ),
        Variant("zeros pad the deviations to 16", ops.SPREADS, around(_zero_lanes_deviate, 16)),
        _sum_starts_from("sum from 1", lambda rows: np.ones((len(rows), 1), rows.dtype)),
        _sum_starts_from("first term twice", lambda rows: rows[:, :1]),
    ],
    "nan_dropped": [
        Variant("skipped", (*_SEARCHES, "topk", "median_low"), around(_nan_ranked, "skipped")),
        Variant("kept only if first", _SEARCHES, around(_nan_ranked, "kept only if first")),
        *(
            Variant(rank, (*ops.SORTS, "topk", *ops.RANKS), around(_nan_ranked, rank))
            for rank in ("lowest", "by its sign")
        ),
        Variant("replaced by the next", ops.EXTREMES, around(_number_replaces_nan)),
        Variant("fmax and fmin", ("maximum", "minimum"), around(_pair_drops_nan, False)),
        Variant("a comparison", ("maximum", "minimum"), around(_pair_drops_nan, True)),
        Variant("masked terms", (*ops.SUMS, "matmul"), around(_nan_terms_masked)),
        Variant("clamped", _CLAMPED, around(_clamp_drops_nan)),
    ],
    "tail_skipped": [_tail_skipped(block) for block in (4, 8, 16, 32, 256, 1024)],
}
