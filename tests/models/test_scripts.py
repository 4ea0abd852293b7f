"""Unchanged scripts under `samebits launch`. They download their models."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parent / "scripts"


def results_of(script, capability, *launcher):
    environment = os.environ | {"ATEN_CPU_CAPABILITY": capability}
    command = [sys.executable, *launcher, SCRIPTS / script]
    printed = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, check=True
    )
    return [line for line in printed.stdout.splitlines() if "train_runtime" not in line]


@pytest.mark.parametrize("script", ["pipelines.py", "lora.py"])
def test_pytorchs_instruction_set_changes_the_results_only_without_us(script):
    ours = [results_of(script, each, "-m", "samebits", "launch") for each in ("default", "avx2")]
    assert ours[0] == ours[1]
    assert results_of(script, "default") != results_of(script, "avx2")
