"""What the NVRTC wrapper makes of a kernel: the Python side of standin/image.hpp."""

import ctypes
from typing import NamedTuple

import harness


class Image(NamedTuple):
    mark: str
    options: str
    source: str
    ptx: str
    log: str

    @classmethod
    def parse(cls, data):
        return cls(*data.decode().split("\0")[:-1])

    def to_bytes(self):
        return "".join(f"{text}\0" for text in self).encode()


def supported_architectures():
    nvrtc, count = ctypes.CDLL(harness.NVRTC_WRAPPER), ctypes.c_int()
    assert nvrtc.nvrtcGetNumSupportedArchs(ctypes.byref(count)) == 0
    architectures = (ctypes.c_int * count.value)()
    assert nvrtc.nvrtcGetSupportedArchs(architectures) == 0
    return list(architectures)


def compile_cuda(source, options):
    nvrtc = ctypes.CDLL(harness.NVRTC_WRAPPER)
    program, size = ctypes.c_void_p(), ctypes.c_size_t()

    def read(what):
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return buffer.raw

    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"probe", 0, None, None)
    try:
        words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
        assert nvrtc.nvrtcCompileProgram(program, len(words), words) == 0, read("ProgramLog")
        return Image.parse(read("CUBIN"))
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
