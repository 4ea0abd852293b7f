"""Two commands find why two runs of an unchanged script differ."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

import samebits as sb

TRAINING = Path(__file__).parent / "scripts/training.py"
# As a faulty build would, it spoils one call of a kernel. It then runs the unchanged script.
SABOTAGE = f"""
import itertools, runpy, torch
calls, kernel = itertools.count(1), torch.library.get_kernel("aten::silu_backward", "CPU")
def faulty(keys, *args):
    result = kernel.call_boxed(keys, *args)
    return result * 1.01 if next(calls) == 2 * 49 + 1 else result
library = torch.library.Library("aten", "IMPL")
library.impl("silu_backward", faulty, "CPU", with_keyset=True)
runpy.run_path({str(TRAINING)!r})
"""
# The model is loaded outside, where PyTorch's own `pow` computes its rotary frequencies.
PARTLY_INSIDE = """
import sys, torch, transformers, samebits as sb
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1])
with sb.torch.reproducible(), torch.no_grad():
    model(torch.arange(8)[None])
"""
RANKS = """
import sys, torch, torch.distributed as dist
dist.init_process_group("gloo")
torch.manual_seed(0)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 3))
if sys.argv[1:] == [str(dist.get_rank())]:
    model.module.weight.data.numpy().view("i4")[0, 0] ^= 1 << 20
model(torch.ones(2, 8)).square().sum().backward()
torch.optim.SGD(model.parameters()).step()
dist.destroy_process_group()
"""


def run(*words, **variables):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"} | variables
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, timeout=300)


def diff(a, b):
    return json.loads(run("-m", "samebits", "diff", a, b, "--json").stdout)


def compared(first, second, **variables):
    launch = "-m", "samebits", "launch", "--plain", "--record"
    assert run(*launch, "a.trace", *first).returncode == 0
    status = run(*launch, "b.trace", "--against", "a.trace", *second, **variables).returncode
    report = diff("a.trace", "b.trace")
    assert status == (not report["ok"])
    return report


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "checkpoint"
    assert run(TRAINING, folder, 0).returncode == 0
    return folder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_kernel_that_differs_by_instruction_set(checkpoint):
    script = TRAINING, checkpoint, 2
    report = compared(script, script, ATEN_CPU_CAPABILITY="default")
    first = report["first_difference"]
    assert (first["kind"], first["op"]) == ("output", "aten.pow.Scalar")
    assert first["report"]["ok"]
    assert report["settings"]["cpu capability"][1] == "DEFAULT"
    script = Path(first["bundle"], "reproduce.py")
    assert [run(script).returncode, run(script, ATEN_CPU_CAPABILITY="avx2").returncode] == [0, 1]


def test_a_buffer_that_is_computed_outside_the_context(checkpoint):
    recorded = "with sb.torch.record(sys.argv[2]), sb.torch.reproducible()"
    Path("script.py").write_text(PARTLY_INSIDE.replace("with sb.torch.reproducible()", recorded))
    for capability in ("default", "avx2"):
        done = run("script.py", checkpoint, capability, ATEN_CPU_CAPABILITY=capability)
        assert done.returncode == 0
    first = diff("default", "avx2")["first_difference"]
    assert (first["kind"], first["name"]) == ("input", "model.rotary_emb.inv_freq")

    # A trace of the whole script has the call that computes it.
    Path("script.py").write_text(PARTLY_INSIDE)
    script = "script.py", checkpoint
    report = compared(script, script, ATEN_CPU_CAPABILITY="default")
    assert report["first_difference"]["op"].startswith("aten.pow")
    assert report["state"] == ["model.rotary_emb.inv_freq"]


def test_a_weight_with_a_flipped_bit(checkpoint):
    name = "model.layers.1.mlp.up_proj.weight"
    weights = load_file(checkpoint / "model.safetensors")
    weights[name] = weights[name].clone()
    weights[name].view(torch.int32)[5, 7] ^= 1
    save_file(weights, shutil.copytree(checkpoint, Path("flipped")) / "model.safetensors")
    first = compared([TRAINING, checkpoint, 1], [TRAINING, "flipped", 1])["first_difference"]
    assert (first["kind"], first["name"]) == ("input", name)


def test_a_sabotage_in_the_backward_pass_of_step_50(checkpoint):
    Path("faulty.py").write_text(SABOTAGE)
    report = compared([TRAINING, checkpoint, 52], ["faulty.py", checkpoint, 52])
    first = report["first_difference"]
    assert (first["op"], first["kind"]) == ("aten.silu_backward.default", "output")
    assert (first["module"], first["backward_passes"]) == ("model.layers.1.mlp.act_fn", 50)
    assert first["backward"] and report["jumps"][0]["call"] == first["call"]


def test_the_rank_of_torchrun_where_it_began():
    Path("ranks.py").write_text(RANKS)
    script = "torchrun", "--nproc-per-node=2", "--standalone", "--local-addr=127.0.0.1", "ranks.py"
    report = compared(script, [*script, 1])
    assert (report["part"], report["first_difference"]["name"]) == ("rank1", "module.weight")


def test_a_training_step_of_distilgpt2_is_small_and_repeats():
    for files in ("a.trace", None), ("b.trace", "a.trace"):
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").train()
        tokens = torch.arange(32)[None]
        with sb.torch.record(files[0], against=files[1]) as recording:
            model(tokens, labels=tokens).loss.backward()
            torch.optim.AdamW(model.parameters()).step()
    assert recording.first_difference is None
    assert Path("a.trace").stat().st_size < 2**20
