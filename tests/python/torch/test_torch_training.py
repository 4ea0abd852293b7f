"""The two example models train to one hash wherever they run, and as they do in plain PyTorch."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from samebits.torch import reproducible

EXAMPLES = Path(__file__).resolve().parents[3] / "examples" / "pytorch"
FAKE_CUDA = Path(__file__).parents[1] / "support" / "fake_cuda.py"
STEPS = 3


@pytest.fixture(params=["gpt", "convnet"])
def example(request, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module(request.param)


def recorded_hash(example):
    lines = (EXAMPLES / "hashes.txt").read_text().splitlines()
    return next(line.split()[-1] for line in lines if line.startswith(f"{example.__name__}.py"))


def trained_hash(example, device=None):
    with reproducible(device=device):
        torch.manual_seed(0)
        model, _ = example.train(STEPS, "cpu")
    return sys.modules["training"].hash_of(model.state_dict().values())


def test_every_device_gives_the_recorded_hash(example, device):
    assert trained_hash(example, device) == recorded_hash(example)


def test_threads_change_nothing(example, set_threads):
    before = torch.get_num_threads()
    try:
        for count in (1, 2, 3, 4):
            set_threads(count)
            torch.set_num_threads(count)
            assert trained_hash(example) == recorded_hash(example)
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize("capability", ["default", "avx2"])
def test_pytorchs_instruction_set_changes_nothing(example, capability):
    """The other tests run with its widest."""
    command = [sys.executable, example.__file__, "--steps", str(STEPS)]
    environment = {**os.environ, "ATEN_CPU_CAPABILITY": capability}
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert printed.stdout.split()[-1] == recorded_hash(example)


def test_the_loss_falls_as_in_plain_pytorch(example):
    torch.manual_seed(0)
    _, plain = example.train(30, "cpu")
    with reproducible():
        _, ours = example.train(30, "cpu")
    assert ours[-1] < ours[0] / 4
    assert 1 / 1.5 < sum(ours[-10:]) / sum(plain[-10:]) < 1.5


def test_float64_gradients_are_pytorchs(example):
    torch.manual_seed(0)
    model = example.Model().double()
    for module in model.modules():
        # The two sides would drop other elements.
        module.training = isinstance(module, torch.nn.BatchNorm2d)
    is_gpt = example.__name__ == "gpt"
    x = torch.randint(50, (4, 24)) if is_gpt else torch.randn(4, 3, 16, 16).double()
    labels = torch.randint(4, (4 * 24 if is_gpt else 4,))

    def gradients():
        loss = torch.nn.functional.cross_entropy(model(x).flatten(0, -2), labels)
        return torch.autograd.grad(loss, list(model.parameters()))

    with reproducible():
        ours = gradients()
    torch.testing.assert_close(ours, gradients(), rtol=1e-10, atol=1e-13)


def test_cuda_tensors_take_the_route_of_cpu_tensors(example):
    command = [sys.executable, FAKE_CUDA, example.__file__]
    routes = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert routes["plain cuda"] != routes["plain cpu"]
    assert routes["ours cuda"] == routes["ours cpu"]
    assert "NativeDropoutBackward0" in routes["ours cuda"]
