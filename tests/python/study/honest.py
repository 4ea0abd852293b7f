"""Back ends that differ from ours only in ways that are not faults."""

from functools import cache

from study import operations as ops
from study.assembly import kernel_for, on_arrays, public
from study.kernels import adding
from study.kernels.order import Order

ORDERS = {
    "left_to_right": Order(bias_first=True, plain_dft=True),
    "pairwise": Order(
        adding.pairwise, adding.doubling_scan, stores_steps=True, smith=True, ulps=1, ties="last"
    ),
    "blocked": Order(
        adding.blocked(128),
        adding.blocked_scan(128),
        adding.scatter_old_value_last,
        reciprocal=True,
        ulps=2,
    ),
    "lanes": Order(
        adding.by_lanes(8),
        adding.blocked_scan(8, within=adding.doubling_scan),
        welford=True,
        online=True,
        smith=True,
        ulps=4,
        ties="random",
    ),
    "shuffled": Order(
        adding.shuffled, scatter=adding.scatter_shuffled, reciprocal=True, ulps=4, ties="random"
    ),
    "fused": Order(adding.by_lanes(4), fused=True, ulps=3, ties="last"),
    "higher_precision": Order(adding.pairwise, wide=True),
}


@cache
def backend(order):
    """The functions by name. Their ties are legal under the rules "any"."""
    return {op: public(op, on_arrays(op, kernel_for(ORDERS[order], op))) for op in ops.ALL}
