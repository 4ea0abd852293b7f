"""Sums of rows."""

import numpy as np

from study.formats import by_parts, is_integer, joined, part_type, wide_type, widened
from study.kernels import adding


def parts(rows):
    return (rows.real, rows.imag) if rows.dtype.kind == "c" else (rows,)


def _dot(order, a, b):
    if not order.fused or not a.size:
        return order.add(a * b)
    steps = adding.lane_steps(widened(a) * widened(b), most_steps=256)
    lanes = np.zeros(steps.shape[1:], a.dtype)
    for products in steps:
        lanes = (lanes + products).astype(a.dtype)
    return adding.pairwise(lanes)


def divided(order, total, count):
    count = part_type(total.dtype).type(count)
    return by_parts(lambda part: part * (1 / count) if order.reciprocal else part / count, total)


def _welford(rows):
    """The sum of squared deviations: one pass in each lane, then the lanes merged in pairs."""
    steps = adding.lane_steps(rows, most_steps=128)
    lanes = steps.shape[2]
    mean, squares = np.zeros((2, *steps.shape[1:]), rows.dtype)
    count = np.zeros(lanes, rows.dtype)
    for step, x in enumerate(steps):
        live = slice(rows.shape[1] - step * lanes)
        count[live] += 1
        change = x[:, live] - mean[:, live]
        mean[:, live] += change / count[live]
        squares[:, live] += change * (x[:, live] - mean[:, live])
    while len(count) > 1:
        gap, share = mean[:, 1::2] - mean[:, ::2], count[1::2] / (count[::2] + count[1::2])
        squares = squares[:, ::2] + squares[:, 1::2] + gap * gap * count[::2] * share
        mean, count = mean[:, ::2] + gap * share, count[::2] + count[1::2]
    return squares[:, 0]


def _squared_deviations(order, rows):
    if order.welford:
        return _welford(rows)
    deviations = rows - divided(order, order.add(rows), rows.shape[1])[:, None]
    return _dot(order, deviations, deviations)


def _vecdot(order, x, y):
    if x.dtype.kind != "c":
        return _dot(order, x, y)
    real = _dot(order, x.real, y.real) + _dot(order, x.imag, y.imag)
    return joined(real, _dot(order, x.real, y.imag) - _dot(order, x.imag, y.real))


def _formula(order, op, rows, others=None, correction=0):
    if op == "vecdot":
        return _vecdot(order, rows, others)
    if op == "cumsum":
        return order.scan(rows)
    if op == "norm":
        return np.sqrt(sum(_dot(order, part, part) for part in parts(rows)))
    if op in ("sum", "mean"):
        return order.add(rows) if op == "sum" else divided(order, order.add(rows), rows.shape[1])
    squares = sum(_squared_deviations(order, part) for part in parts(rows))
    freedom = rows.shape[1] - correction
    variance = divided(order, squares, freedom if freedom > 0 else np.nan)
    variance = np.where(np.isfinite(rows).all(axis=1), variance, np.nan)
    return variance if op == "var" else np.sqrt(variance)


def as_terms(rows, result):
    """Integers in the result's type, and other numbers in it too if that is wider."""
    is_wider = part_type(result).itemsize > part_type(rows.dtype).itemsize
    if rows.dtype.kind == "c":
        return rows.astype(wide_type(rows.dtype)) if is_wider else rows
    return rows.astype(result) if is_wider or is_integer(rows.dtype) else rows


def add_up(order, op, *operands, result, **options):
    operands = [as_terms(rows, result) for rows in operands]
    if is_integer(result):
        terms = operands[0] * operands[1] if op == "vecdot" else operands[0]
        return (order.scan if op == "cumsum" else order.add)(terms).astype(result)
    total = order.evaluate(
        lambda *rows: _formula(order, op, *rows, **options),
        *operands,
        linear=op in ("sum", "mean", "cumsum", "vecdot"),
    )
    return order.narrow(total, result)


def matmul(order, op, rows, columns, *, result, bias=None):
    """Here each result has a row, a column and a bias of its own."""
    if bias is None:
        return add_up(order, "vecdot", rows, columns, result=result)

    def formula(x, y, bias):
        if order.bias_first:
            return _dot(order, np.c_[bias, x], np.c_[np.ones_like(bias), y])
        total = _dot(order, x, y)
        stored = total.astype(result).astype(total.dtype) if order.stores_steps else total
        return np.where(np.isfinite(stored), stored, total) + bias

    return order.narrow(order.evaluate(formula, rows, columns, bias, linear=True), result)


def index_add(order, op, x, source, *, index, result):
    """Here the rows are the slices that `index` names."""
    if is_integer(result):
        return adding.scatter_in_order(x, index, source)
    total = order.evaluate(lambda a, b: order.scatter(a, index, b), x, source, linear=True)
    return order.narrow(total, result)
