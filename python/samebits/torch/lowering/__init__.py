"""The lowering of PyTorch's overloads to our graphs, as in docs/torch/layers.md.

Each family's module enters its overloads in the table as it is imported.
"""

from samebits.torch.lowering import (  # noqa: F401
    attention,
    compound_products,
    contractions,
    convolution,
    counting,
    ctc,
    distances,
    embedding_bag,
    fallbacks,
    formulas,
    fourier,
    indexing,
    linear_algebra,
    lists,
    losses,
    norms,
    pointwise,
    pooling,
    products,
    random,
    ranges,
    recurrent,
    reductions,
    resampling,
    rms_norm,
    scaling,
    selections,
    windows,
)
