"""Tensors put together from the bits of a hash, so that no platform or release can change them."""

import hashlib
import math

import numpy as np
import torch

F16, BF16, F32, F64 = FLOATS = torch.float16, torch.bfloat16, torch.float32, torch.float64
FRACTION_BITS = {F16: 10, BF16: 7, F32: 23, F64: 52}


class Format:
    """Makes the bits of positive numbers from random words."""

    def __init__(self, dtype):
        self.fraction = FRACTION_BITS[dtype]
        self.sign = 1 << (8 * dtype.itemsize - 1)
        self.unit = 1 << self.fraction
        self.infinity = self.sign - self.unit
        self.one = self.infinity >> 1 & self.infinity

    def ordinary(self, words, least=-3, count=5):
        """Every bit of the fraction is random, in `count` binades from 2^least."""
        return self.one + least * self.unit + words % (count * self.unit)

    def tied(self, words):
        """0, ¼, ½, 1, 1½, 2 or 3."""
        halves = [-4, -2, 0, 1, 2, 3]
        return _pick(words, [0, 0, *(self.one + half * (self.unit // 2) for half in halves)])

    def subnormal(self, words):
        return words % self.unit

    def extreme(self, words):
        return _pick(words, [1, self.unit - 1, self.unit, self.one - 1, self.infinity - 1])

    def not_finite(self, words):
        """Infinities, and quiet and signalling NaNs with payloads."""
        return self.infinity + np.where(words >> 60 < 10, 0, words % self.unit)


def _pick(words, choices):
    return np.array(choices, np.uint64)[words % len(choices)]


class Inputs:
    """The inputs of one case. `strided` changes their layout in memory, and not their values."""

    def __init__(self, name, dtype, strided):
        self.dtype = dtype
        self._name = name
        self._strided = strided
        self._draws = 0

    def finite(self, *shape, dtype=None):
        """Ordinary values among ties, signed zeros and subnormals."""
        return self._floats(shape, dtype, self._finite)

    def spiked(self, *shape, dtype=None):
        """Finite but for three elements, so that most rows and windows stay finite."""

        def bits(format, count):
            result = self._finite(format, count)
            if count > 3:
                result[self._words(3) % count] = format.not_finite(self._words(3))
            return result

        return self._floats(shape, dtype, bits)

    def special(self, *shape, dtype=None):
        """Every kind of value, for a formula in which one element cannot spoil another."""

        def bits(format, count):
            words = self._words(count)
            rare = [format.subnormal(words), format.extreme(words), words % format.sign]
            common = [format.tied(words), format.not_finite(words), format.ordinary(words, 1, 6)]
            return self._mix(*rare, *common * 2, *[format.ordinary(words)] * 7)

        return self._floats(shape, dtype, bits)

    def tied(self, *shape, dtype=None):
        return self._floats(shape, dtype, lambda format, count: format.tied(self._words(count)))

    def shares(self, *shape, dtype=None):
        """From 1/16 up to 1."""

        def bits(format, count):
            return format.ordinary(self._words(count), -4, 4)

        return self._floats(shape, dtype, bits, signed=False)

    def integers(self, low, high, *shape):
        numbers = (self._words(math.prod(shape)) % (high - low)).astype(np.int64) + low
        return self._laid_out(numbers.reshape(shape))

    def _words(self, count):
        self._draws += 1
        seed = f"{self._name} {self._draws}".encode()
        return np.frombuffer(hashlib.shake_128(seed).digest(8 * count), "<u8")

    def _mix(self, *kinds):
        return np.choose((self._words(len(kinds[0])) % len(kinds)).astype(np.int64), kinds)

    def _finite(self, format, count):
        words = self._words(count)
        tied, ordinary = format.tied(words), format.ordinary(words)
        return self._mix(format.subnormal(words), *[tied] * 3, *[ordinary] * 12)

    def _floats(self, shape, dtype, bits_of, signed=True):
        dtype, count = dtype or self.dtype, math.prod(shape)
        bits = bits_of(Format(dtype), count)
        if signed:
            bits = bits | self._words(count) & Format(dtype).sign
        return self._laid_out(bits.astype(f"i{dtype.itemsize}").reshape(shape)).view(dtype)

    def _laid_out(self, array):
        if self._strided and array.ndim:
            if self._draws % 3 and array.ndim > 1:
                array = np.asfortranarray(array)
            else:
                array = np.repeat(array, 2, -1)[..., 1::2]
        return torch.from_numpy(array)
