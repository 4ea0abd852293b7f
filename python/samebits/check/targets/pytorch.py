"""PyTorch, on any device that it knows."""

from samebits._operations import MATHS
from samebits.check.probe import VIEWS
from samebits.check.targets.target import Target, alike, namesakes

_CALLS = {
    **alike("torch.OP(x, dim={axis})", "argmax argmin mode cummax cummin sum mean cumsum"),
    **alike("torch.aOP(x, dim={axis})", "max min"),
    "sort": "torch.sort(x, dim={axis}, descending={descending})",
    "argsort": "torch.argsort(x, dim={axis}, descending={descending})",
    "topk": "torch.topk(x, {k}, dim={axis}, largest={largest})",
    "kthvalue": "torch.kthvalue(x, {k}, dim={axis})",
    "median_low": "torch.median(x, dim={axis})",
    **alike("torch.OP(x, dim={axis}, correction={correction})", "var std"),
    "norm": "torch.linalg.vector_norm(x, dim={axis})",
    "vecdot": "torch.linalg.vecdot(x, y, dim={axis})",
    "index_add": "torch.index_add(x, {axis}, index, source)",
    **alike("torch.OP(x, y{out})", "add subtract multiply divide maximum minimum"),
    **namesakes("torch", ["negative", "abs", "sqrt", "floor", "ceil", "trunc", "round", *MATHS]),
    "matmul": "x @ y",
    **alike("torch.OP(x, dim={axis})", "softmax log_softmax"),
    "astype": "x.to(torch.{dtype})",
    **alike("torch.fft.OP(x, n={n}, dim={axis}, norm={norm!r})", "fft ifft rfft irfft"),
    **alike(
        "torch.fft.OP(x, s={s}, dim={axes}, norm={norm!r})",
        "fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn",
    ),
}

TORCH_INSTRUCTION_SETS = [
    {"ATEN_CPU_CAPABILITY": "default", "MKL_ENABLE_INSTRUCTIONS": "SSE4_2"},
    {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"},
]


def torch_target(device: str = "cpu") -> Target:
    on_cpu = device.partition(":")[0] == "cpu"
    ours = {"cpu": "cpu", "cuda": "cuda:0"}.get(device, device if "cuda:" in device else None)
    return Target(
        name=f"torch:{device}",
        rules="torch",
        setup="import torch",
        # The round trip shows an absent device at once.
        version=f"(torch.zeros(1).to({device!r}).cpu(), str(torch.__version__))[1]",
        calls=_CALLS,
        put=f"torch.from_numpy({{}}).to({device!r})",
        get="r.numpy(force=True)",
        put_bfloat16=f"torch.from_numpy({{}}.view('int16')).view(torch.bfloat16).to({device!r})",
        get_bfloat16="r.cpu().view(torch.int16).numpy().view('bfloat16') "
        "if r.dtype == torch.bfloat16 else r.numpy(force=True)",
        module="torch",
        layouts=tuple(layout for layout in VIEWS if layout != "reversed"),
        device=ours,
        set_threads="torch.set_num_threads({})" if on_cpu else None,
        instruction_sets=TORCH_INSTRUCTION_SETS if on_cpu else (),
    )
