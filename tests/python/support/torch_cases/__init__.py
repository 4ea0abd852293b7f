"""Calls under `reproducible()` whose bits are pinned by `tests/python/torch/golden.txt`.

A case's name seeds its inputs, so renaming one changes its digest. Run `make golden` after adding.
"""

from . import (
    attention,
    formulas,
    losses,
    norms,
    optimisers,
    pointwise,
    primitives,
    products,
    sampling,
    tangents,
    windows,
)

FAMILIES = {
    module.__name__.rpartition(".")[2]: list(module.cases())
    for module in (
        pointwise,
        norms,
        losses,
        products,
        windows,
        attention,
        sampling,
        optimisers,
        primitives,
        tangents,
        formulas,
    )
}
