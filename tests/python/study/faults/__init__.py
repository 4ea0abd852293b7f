"""Back ends with one fault planted, by its mechanism, in an otherwise honest order."""

from functools import cache

from study import honest
from study.assembly import kernel_for, on_arrays, public
from study.faults import elements, formulas, indices, intrinsics, memory, precision, skipping

FAULTS = {
    cause: variants
    for module in (indices, elements, skipping, precision, intrinsics, formulas, memory)
    for cause, variants in module.FAULTS.items()
}
"""For each cause its variants, each with a `label` and the `ops` that it is planted in."""


@cache
def backend(cause, variant=0):
    """Every function by name. Those outside the variant's `ops` are honest."""
    fault = FAULTS[cause][variant]
    return honest.backend("blocked") | {
        op: public(op, fault.call(op, on_arrays(op, fault.kernel(op, kernel_for(fault.order, op)))))
        for op in fault.ops
    }
