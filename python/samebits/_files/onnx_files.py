"""Reads an ONNX TensorProto, the form of the inputs and outputs in ONNX's test data."""

import math
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from samebits._files.contents import WHOLE, Contents
from samebits._files.errors import damaged, missing_package

_MOST_BYTES = 2 << 30  # Protobuf's own limit.


def read_onnx(file: Path) -> Contents:
    if file.stat().st_size > _MOST_BYTES:
        raise ValueError("larger than 2 GiB, which no TensorProto is")
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError:
        raise missing_package("onnx") from None
    try:
        tensor = onnx.TensorProto.FromString(file.read_bytes())
    except DecodeError:
        raise ValueError("truncated or damaged, or not an ONNX TensorProto") from None
    if tensor.data_type not in onnx.helper.get_all_tensor_dtypes():
        raise ValueError("not an ONNX TensorProto; it gives no known type of element")
    # Following the reference would let one file have any other read.
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        raise ValueError("its elements are in another file; pass that one as a raw .bin")
    # A byte holds up to two elements, of float4.
    if math.prod(tensor.dims) > 2 * file.stat().st_size or min(tensor.dims, default=0) < 0:
        raise damaged(f"it claims the shape {list(tensor.dims)}")
    try:
        array: NDArray[Any] = onnx.numpy_helper.to_array(tensor)
    except (IndexError, TypeError, ValueError) as error:
        raise damaged(error) from None
    return Contents(dict.fromkeys([WHOLE, str(tensor.name)], lambda: array))
