"""The fingerprint of an array's type, shape and elements."""

import hashlib

from .bits import bits_of, native


def digest(x):
    x = native(x)
    header = f"{x.dtype.name}[{','.join(map(str, x.shape))}]\n"
    bits = bits_of(x)
    elements = bits.astype(bits.dtype.newbyteorder("<")).tobytes(order="C")
    return hashlib.sha256(header.encode("ascii") + elements).hexdigest()
