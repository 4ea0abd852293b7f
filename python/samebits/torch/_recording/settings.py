"""The versions, the processor and the settings that can change a result."""

import os
import platform
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

import samebits
from samebits.torch._mode import current_scope
from samebits.torch._schemas import names

# Only these are read, since any other variable could hold a secret.
VARIABLES = sorted(
    names("""
        ATEN_CPU_CAPABILITY OMP_NUM_THREADS MKL_NUM_THREADS MKL_CBWR MKL_ENABLE_INSTRUCTIONS
        ONEDNN_MAX_CPU_ISA DNNL_MAX_CPU_ISA ONEDNN_DEFAULT_FPMATH_MODE OPENBLAS_CORETYPE
        CUBLAS_WORKSPACE_CONFIG NVIDIA_TF32_OVERRIDE TORCH_ALLOW_TF32_CUBLAS_OVERRIDE
    """)
)
_LIBRARIES = "numpy", "transformers", "diffusers", "torchvision", "triton"

PRECISIONS = {
    f"{backend} {op} precision": (backend, op)
    for backend in ("cuda", "mkldnn")
    for op in ("matmul", "conv", "rnn")
}
_C = torch._C
_CHANGEABLE: dict[str, Callable[[], Any]] = {
    "reproducible": lambda: current_scope() is not None,
    "threads": torch.get_num_threads,
    "default dtype": torch.get_default_dtype,
    "flush denormal": lambda: sys.float_info.min / 2 == 0,
    "deterministic algorithms": _C._get_deterministic_algorithms,
    "mkldnn": _C._get_mkldnn_enabled,
    "cudnn": _C._get_cudnn_enabled,
    "cudnn benchmark": _C._get_cudnn_benchmark,
    "cudnn deterministic": _C._get_cudnn_deterministic,
    "flash attention": _C._get_flash_sdp_enabled,
    "efficient attention": _C._get_mem_efficient_sdp_enabled,
    "float16 reduced precision reduction": _C._get_cublas_allow_fp16_reduced_precision_reduction,
    "bfloat16 reduced precision reduction": _C._get_cublas_allow_bf16_reduced_precision_reduction,
    "float16 accumulation": _C._get_cublas_allow_fp16_accumulation,
    **{name: partial(_C._get_fp32_precision_getter, *of) for name, of in PRECISIONS.items()},
}


class Settings:
    """A script may change some at any time, so those are read at each call."""

    def __init__(self) -> None:
        self.current: dict[str, str] = {}
        self._values: list[Any] = []
        self._devices: dict[Any, str] = {}

    def have_changed(self, device: Any) -> bool:
        values = [read() for read in _CHANGEABLE.values()]
        if values == self._values and device in self._devices:
            return False
        self._values = values
        self._devices.setdefault(device, _name_of(device))
        self.current = {
            "torch": str(torch.__version__),
            "samebits": samebits.__version__,
            "python": platform.python_version(),
            **{
                x: str(getattr(sys.modules[x], "__version__", ""))
                for x in _LIBRARIES
                if x in sys.modules
            },
            "system": " ".join([platform.system(), platform.machine(), *platform.libc_ver()]),
            "processor": _processor(),
            "cpu capability": torch.backends.cpu.get_cpu_capability(),
            "devices": ", ".join(sorted(set(self._devices.values()) - {"cpu"})) or "cpu",
            **{name: str(value) for name, value in zip(_CHANGEABLE, values, strict=True)},
            **{name: os.environ[name] for name in (*VARIABLES, "WORLD_SIZE") if name in os.environ},
        }
        return True


def _name_of(device: Any) -> str:
    if device.type != "cuda":
        return str(device.type)
    toolkit = torch.version.cuda or torch.version.hip
    return (
        f"{torch.cuda.get_device_name(device)} ({toolkit}, cuDNN {torch.backends.cudnn.version()})"
    )


@cache
def _processor() -> str:
    """Python's own answer on Linux is only the architecture."""
    table = Path("/proc/cpuinfo")
    lines = table.read_text().partition("\n\n")[0].splitlines() if table.exists() else []
    fields = {name.strip(): value.strip() for name, _, value in (x.partition(":") for x in lines)}
    numbers = [f"{x} {fields[x]}" for x in ("cpu family", "model", "CPU part") if x in fields]
    return ", ".join([fields.get("model name", platform.machine()), *numbers])
