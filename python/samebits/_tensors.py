"""Moving and fingerprinting arrays."""

import hashlib
from collections.abc import Mapping

from samebits import _core
from samebits._arrays import Array, adopt, observe
from samebits._core import Device, Tensor
from samebits._mappings import flattened
from samebits._wording import quoted


def to_device(x: Array, device: str | Device) -> Tensor:
    """A copy of `x` that lives on `device`. Operations on it run there and leave results there."""
    return _core.to_device(adopt("to_device", x)[0], device)


def digest(x: Array) -> str:
    """SHA-256, in hex, of the type, the shape and the elements in C order.

    Of a mapping, such as a `state_dict`, it covers the keys and the arrays, in any order.
    """
    if not isinstance(x, Mapping):
        return _core.digest(observe("digest", x))
    arrays, others = flattened(x)
    for key, value in others.items():
        if not isinstance(value, str | None):
            raise TypeError(f"digest: {quoted(key)} holds {type(value).__name__}, not an array")
    return digest_of_digests(
        {key: _core.digest(observe(f"digest of {quoted(key)}", arrays[key])) for key in arrays}
    )


def digest_of_digests(digests: dict[str, str]) -> str:
    """The length before each key keeps one key from passing for several."""
    named = sorted((key.encode(errors="surrogatepass"), digests[key].encode()) for key in digests)
    lines = (b"%d %s %s\n" % (len(key), key, value) for key, value in named)
    return hashlib.sha256(b"mapping\n" + b"".join(lines)).hexdigest()
