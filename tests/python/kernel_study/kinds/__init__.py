"""The kinds of kernel: for each its inputs, its references and a hand-written fused form."""

from kernel_study.kinds import (
    attention,
    convolution,
    experts,
    linear,
    norms,
    quantised,
    rotary,
    softmax,
)

KINDS = {
    "attention": attention.FORWARD,
    "attention_gradients": attention.GRADIENTS,
    "softmax": softmax.SOFTMAX,
    "cross_entropy": softmax.CROSS_ENTROPY,
    "rms_norm": norms.RMS_NORM,
    "layer_norm": norms.LAYER_NORM,
    "norm_gradients": norms.GRADIENTS,
    "rotary": rotary.ROTARY,
    "linear_gelu": linear.LINEAR_GELU,
    "swiglu": linear.SWIGLU,
    "convolution": convolution.CONVOLUTION,
    "norm_float8": quantised.NORM_FLOAT8,
    "quantised_product": quantised.PRODUCT,
    "experts": experts.EXPERTS,
}
