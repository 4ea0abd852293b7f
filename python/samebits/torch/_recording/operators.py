"""What an operator reads and writes, beyond what its schema says."""

from functools import cache
from typing import NamedTuple

import torch

from samebits.torch._schemas import Operator, is_composite, names, schema_of

_ALLOCATE = names("empty empty_like empty_strided empty_permuted new_empty new_empty_strided")
_RESIZE = names("resize_ resize_as_ _resize_output_")
_COMPUTE_NOTHING = names("""
    _unsafe_view unsafe_split unsafe_split_with_sizes set_ record_stream
    empty_quantized _empty_affine_quantized _empty_per_channel_affine_quantized
""")
_COPY = names("clone _to_copy copy_ _pin_memory _reshape_copy lift_fresh_copy _lazy_clone")
# These never read their first argument, which may thus be uninitialised.
_OVERWRITE = names("""
    copy_ fill_ zero_ uniform_ normal_ bernoulli_ random_ exponential_ cauchy_ geometric_
    log_normal_ _foreach_copy_ _foreach_zero_
""")
_TAKE_ONLY_A_SHAPE = names("""
    zeros_like ones_like full_like rand_like randn_like randint_like new_zeros new_ones new_full
""")
# A kernel leaves parts of these results unwritten, and hands them to its backward kernel.
_SCRATCH_RESULTS = {
    "mkldnn_rnn_layer": slice(3, None),
    "_cudnn_rnn": slice(3, None),
    "miopen_rnn": slice(3, None),
    "cudnn_batch_norm": slice(3, None),
    "_batch_norm_with_update": slice(3, None),
    "_batch_norm_no_update": slice(3, None),
    "_ctc_loss": slice(1, None),
    "_embedding_bag": slice(1, None),
    "_embedding_bag_forward_only": slice(1, None),
    "log_sigmoid_forward": slice(1, None),
    "_scaled_dot_product_flash_attention": slice(1, None),
    "_scaled_dot_product_efficient_attention": slice(1, None),
    "_scaled_dot_product_cudnn_attention": slice(1, None),
    "_flash_attention_forward": slice(1, None),
    "_efficient_attention_forward": slice(1, None),
}
_SCRATCH_ARGUMENTS = names("""
    workspace reserve reserveSpace weight_buf dropout_state log_alpha offset2bag bag_size
    maximum_indices buffer logsumexp philox_seed philox_offset rng_state unused cum_seq_q cum_seq_k
""")
# Where a result lies and how says nothing of its values.
_PLACEMENT = names("device pin_memory memory_format layout non_blocking generator")
_COLLECTIVES = names("c10d _c10d_functional c10d_functional")


class Traits(NamedTuple):
    name: str
    labels: tuple[str, ...]
    """The arguments' names."""
    unread: frozenset[str]
    written: frozenset[str]
    scratch: slice
    """Of the results."""
    is_idle: bool
    """It computes nothing, as a view does."""
    allocates: bool
    resizes: bool
    copies: bool
    draws: bool
    is_collective: bool


@cache
def traits_of(func: Operator) -> Traits:
    schema, arguments = schema_of(func), func._schema.arguments
    labels = tuple(argument.name for argument in arguments)
    written = {x.name for x in arguments if x.alias_info is not None and x.alias_info.is_write}
    is_backward = "backward" in schema.name
    if "batch_norm" in schema.name and not is_backward:
        written |= {"running_mean", "running_var"}
    unread = {*schema.outs, *_PLACEMENT, *(_SCRATCH_ARGUMENTS if is_backward else ())}
    if schema.name in _OVERWRITE | _TAKE_ONLY_A_SHAPE:
        unread.add(labels[0])
    # PyTorch also marks as views some composites that may convert, such as `to`.
    is_view = (func.is_view and not is_composite(func)) or torch.Tag.inplace_view in func.tags
    returns_tensors = any("Tensor" in str(x.type) for x in func._schema.returns)
    is_collective = func.namespace in _COLLECTIVES
    return Traits(
        str(func),
        labels,
        frozenset(unread),
        frozenset(written),
        _SCRATCH_RESULTS.get(schema.name, slice(0)) if func.namespace == "aten" else slice(0),
        is_view
        or schema.name in _COMPUTE_NOTHING | _ALLOCATE
        or not (returns_tensors or written or is_collective),
        schema.name in _ALLOCATE and not schema.outs,
        schema.name in _RESIZE,
        schema.name in _COPY,
        torch.Tag.nondeterministic_seeded in func.tags,
        is_collective,
    )
