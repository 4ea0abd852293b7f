"""What it costs to record a training step, and to compare long traces. It downloads distilgpt2.

Times are CPU times on one thread.
"""

import math
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

import samebits
from samebits._traces.format import Trace, Writer

_ROUNDS = 5
_CALLS = 1_000_000
_STEPS = 50
# A process starts with its parent's peak, so the command reads its own from a fresh counter.
_DIFF = """
import sys, samebits.cli
samebits.cli.main(["diff", *sys.argv[1:]])
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def _seconds(work: Callable[[], None], context: AbstractContextManager[object]) -> float:
    start = time.process_time()
    with context:
        work()
    return time.process_time() - start


def _record_step(file: Path, batch: int, length: int) -> None:
    model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").train()
    tokens = torch.randint(model.config.vocab_size, (batch, length))
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def step() -> None:
        optimiser.zero_grad()
        model(tokens, labels=tokens).loss.backward()
        optimiser.step()

    _seconds(step, samebits.torch.record(file))
    rounds = [
        (_seconds(step, nullcontext()), _seconds(step, samebits.torch.record(file)))
        for _ in range(_ROUNDS)
    ]
    plain, recorded = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"distilgpt2, a step on {batch} x {length}: {plain:.2f} s plain, {recorded:.2f} s recorded "
        f"({recorded / plain:.2f} times), {file.stat().st_size / 1024:.0f} KiB"
    )


def _record_long(file: Path, shift: float, is_fused: bool) -> None:
    """A small transformer's training, repeated until it has enough calls."""
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, 0, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 2)
    optimiser = torch.optim.AdamW(model.parameters())
    x = torch.randn(2, 8, 16) + shift
    backends = torch.nn.attention.SDPBackend
    attention = torch.nn.attention.sdpa_kernel(
        backends.FLASH_ATTENTION if is_fused else backends.MATH
    )
    with attention, samebits.torch.record(file):
        for _ in range(_STEPS):
            optimiser.zero_grad()
            (model(x) * x).mean().backward()
            optimiser.step()
    events, writer = list(Trace(file).events()), Writer(file)
    for repeat in range(math.ceil(_CALLS / events[-1].number)):
        # Each repeat has other hashes, as later steps would.
        renamed = bytes((byte + repeat) % 256 for byte in range(256))
        for event in events:
            hashes = (event.inputs + event.outputs).translate(renamed)
            writer.event(event.site, hashes + event.statistics, event.arguments.decode())
    writer.remark("end", "")
    writer.close()


def _compare(name: str, a: Path, b: Path) -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    lines = subprocess.check_output([sys.executable, "-c", _DIFF, a, b], text=True).splitlines()
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    print(f"{name}: {seconds:.1f} s, {int(lines[-1]) / 1024:.0f} MiB. {lines[0]}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    samebits.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        a, b = Path(folder, "a.trace"), Path(folder, "b.trace")
        if "compare" not in sys.argv:
            for size in (8, 128), (2, 64), (1, 32):
                _record_step(a, *size)
        if "record" not in sys.argv:
            _record_long(a, 0, is_fused=True)
            print(f"{_CALLS:,} calls: {a.stat().st_size / 2**20:.0f} MiB")
            _compare("The same bits", a, a)
            _record_long(b, 1e-6, is_fused=False)
            _compare("Other bits, and split attention against fused", a, b)
