"""Convolution and pooling."""

from functools import partial

import torch.nn.functional as F

from .case import TWO_TYPES, calls, layer, spelled
from .inputs import F32, FLOATS

# The input's shape, the weight's and the options. The first of each function is run in every type.
CONVOLUTIONS = {
    F.conv1d: [
        ((2, 4, 19), (6, 4, 3), {"padding": 1}),
        ((2, 4, 19), (6, 2, 4), {"stride": 3, "dilation": 2, "groups": 2}),
        ((4, 19), (6, 4, 4), {"padding": "same", "dilation": 2}),
    ],
    F.conv2d: [
        ((2, 4, 9, 8), (6, 4, 3, 3), {"padding": 1}),
        ((2, 4, 9, 8), (6, 2, 3, 2), {"stride": (2, 1), "padding": (0, 2), "groups": 2}),
        ((2, 4, 9, 8), (8, 1, 3, 3), {"dilation": (1, 2), "groups": 4}),
        ((2, 4, 9, 8), (6, 4, 1, 1), {"stride": 2}),
        # More than one block of a product: over the window, the pixels, and the output channels.
        ((1, 33, 5, 4), (2, 33, 3, 3), {"padding": 2}),
        ((3, 2, 12, 11), (2, 2, 2, 2), {}),
        ((1, 2, 4, 3), (300, 2, 2, 2), {"padding": (1, 0)}),
    ],
    F.conv3d: [
        ((2, 2, 5, 6, 4), (3, 2, 2, 3, 2), {"padding": 1}),
        (
            (2, 4, 5, 6, 4),
            (2, 2, 2, 2, 2),
            {"stride": (1, 2, 1), "dilation": (2, 1, 1), "groups": 2},
        ),
    ],
    F.conv_transpose1d: [((2, 4, 9), (4, 3, 4), {"stride": 2, "padding": 1})],
    F.conv_transpose2d: [
        ((2, 4, 5, 4), (4, 3, 3, 3), {"stride": 2, "padding": 1, "output_padding": (1, 0)}),
        ((2, 4, 5, 4), (4, 3, 2, 3), {"stride": (3, 1), "dilation": (1, 2), "groups": 2}),
        ((1, 300, 3, 2), (300, 2, 2, 2), {}),
    ],
    F.conv_transpose3d: [((2, 4, 3, 4, 2), (4, 1, 2, 3, 2), {"stride": (2, 1, 2), "groups": 2})],
}
LINES, IMAGES = (2, 3, 19), (2, 3, 11, 8)
POOLS = {
    F.max_pool1d: [(LINES, {"kernel_size": 3, "stride": 2, "padding": 1})],
    F.max_pool2d: [
        (IMAGES, {"kernel_size": 3, "stride": 2, "padding": 1, "return_indices": True}),
        (IMAGES[1:], {"kernel_size": 2}),
        (IMAGES, {"kernel_size": (3, 2), "stride": (2, 1), "dilation": 2, "ceil_mode": True}),
    ],
    F.avg_pool1d: [(LINES, {"kernel_size": 3, "stride": 2, "padding": 1})],
    F.avg_pool2d: [
        (IMAGES, {"kernel_size": 3, "stride": 2, "padding": 1}),
        (IMAGES[1:], {"kernel_size": 2}),
        (IMAGES, {"kernel_size": 3, "stride": 1, "padding": 1, "count_include_pad": False}),
        (IMAGES, {"kernel_size": (4, 3), "stride": 2, "padding": 1, "ceil_mode": True}),
        (IMAGES, {"kernel_size": 3, "stride": 2, "divisor_override": 7}),
    ],
    F.adaptive_avg_pool1d: [(LINES, {"output_size": 4})],
    F.adaptive_avg_pool2d: [
        (IMAGES, {"output_size": (4, 3)}),
        (IMAGES, {"output_size": 1}),
        (IMAGES, {"output_size": (13, 9)}),
    ],
    F.adaptive_max_pool1d: [(LINES, {"output_size": 4})],
    F.adaptive_max_pool2d: [(IMAGES, {"output_size": (4, 3), "return_indices": True})],
}


def _convolutions():
    for function, variants in CONVOLUTIONS.items():
        name = function.__name__
        for number, (x, weight, options) in enumerate(variants):
            channels = weight[1] * options.get("groups", 1) if "transpose" in name else weight[0]
            yield from layer(
                f"{name} {spelled({'weight': weight, **options})}",
                partial(function, **options),
                *(x, weight, (channels,)),
                dtypes=TWO_TYPES if number else FLOATS,
                order=2 if "2d" in name and not number else 1,
            )
        # With ties and no bias, the sign of a zero shows what it was added to.
        x, weight, options = variants[0]
        bare = partial(function, **options)
        yield from layer(f"{name} bare", bare, x, weight, dtypes=[F32], kinds=["tied", "special"])
    for function in (F.conv2d, F.conv_transpose2d):
        yield from layer(
            f"{function.__name__} one term",
            partial(function, stride=2, padding=1, groups=3),
            *((2, 3, 7, 6), (3, 1, 1, 1)),
            dtypes=TWO_TYPES,
            kinds=["tied", "special"],
        )


def cases():
    yield from _convolutions()
    for function, variants in POOLS.items():
        for number, (x, options) in enumerate(variants):
            yield from layer(
                f"{function.__name__} {spelled(options)}",
                partial(function, **options),
                x,
                dtypes=FLOATS if "2d" in function.__name__ and not number else TWO_TYPES,
                kinds=["finite", "tied", "special"],
            )
    yield from calls(
        "avg_pool2d of int64", lambda of: F.avg_pool2d(of.integers(-99, 99, *IMAGES), 3, 2), [F32]
    )
