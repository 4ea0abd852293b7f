"""Each tiny model takes a strict training step, and hashes alike wherever it is computed."""

import functools
import os
import subprocess
import sys

import pytest
import zoo

import samebits as sb


@functools.cache
def hashes(device, capability, *names):
    environment = os.environ | {"ATEN_CPU_CAPABILITY": capability}
    command = [sys.executable, zoo.__file__, device, *names]
    printed = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, check=True
    )
    return dict(line.split() for line in printed.stdout.splitlines())


def test_forty_models_take_a_step():
    assert list(hashes("cpu", "default")) == list(zoo.MODELS)
    assert len(set(hashes("cpu", "default").values())) >= 40


@pytest.mark.parametrize("device", [x.name for x in sb.devices() if x.name != "cpu:reference"])
def test_neither_our_device_nor_pytorchs_instruction_set_changes_a_hash(device):
    assert hashes(device, "avx2") == hashes("cpu", "default")


def test_compiling_changes_no_hash():
    # Its gradient penalty is a second derivative, which no compiled function has.
    names = [name for name in zoo.MODELS if name != "spectral_discriminator"]
    assert hashes("compiled", "avx2", *names) == {
        name: hashes("cpu", "default")[name] for name in names
    }
