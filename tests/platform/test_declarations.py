"""Our declarations of CUDA, NVRTC and OpenCL, compiled against the vendors' headers."""

import json
import re
import shlex
import subprocess

import harness

# The header, our text, what to put in its place, and the complaint that must follow.
PLANTED = [
    ("cuda_api.hpp", "MULTIPROCESSOR_COUNT, 16", "MULTIPROCESSOR_COUNT, 17", "kMultiprocessors"),
    ("cuda_api.hpp", "cuInit, Status(unsigned)", "cuInit, Status()", "cuInit"),
    ("cuda_api.hpp", "cuMemFree_v2,", "cuMemFree,", "cuMemFree"),
    ("cuda_api.hpp", "Status(Address*, Size)", "Status(Address*, unsigned)", "cuMemAlloc_v2"),
    ("cuda_api.hpp", "Version, Status(int*, int*)", "Version, Status(int*, Size*)", "nvrtcVersion"),
    ("cuda_api.hpp", "Record, Status(Handle,", "Record, Status(double,", "cuEventRecord"),
    ("cuda_api.hpp", "Create, Status(Handle*,", "Create, Status(Handle,", "cuEventCreate"),
    ("opencl_api.hpp", "0x1183", "0x1182", "kBuildLog"),
    ("opencl_api.hpp", "clCreateKernel, Handle(", "clCreateKernel, Status(", "clCreateKernel"),
    ("opencl_api.hpp", "Handle(Handle, Bitfield,", "Handle(Handle, Uint,", "clCreateBuffer"),
]


def compile_declarations(headers):
    """Headers in that folder come before the library's."""
    entries = json.loads((harness.BUILD / "compile_commands.json").read_text())
    (command,) = [entry["command"] for entry in entries if "declarations.cpp" in entry["file"]]
    compiler, *options = shlex.split(command)
    command = [compiler, f"-I{headers}", "-fsyntax-only", *options]
    return subprocess.run(command, cwd=harness.BUILD, capture_output=True, text=True, check=False)


def test_our_declarations_agree(built, tmp_path):
    done = compile_declarations(tmp_path)
    assert done.returncode == 0, done.stderr


def test_planted_mismatches_are_named(built, tmp_path):
    headers = {name: (harness.ROOT / "src/device" / name).read_text() for name, *_ in PLANTED}
    for name, ours, wrong, _ in PLANTED:
        assert headers[name].count(ours) == 1, ours
        headers[name] = headers[name].replace(ours, wrong)
    (tmp_path / "device").mkdir()
    for name, text in headers.items():
        (tmp_path / "device" / name).write_text(text)
    named = re.findall(r"mismatch: the \w+ of (\w+)", compile_declarations(tmp_path).stderr)
    assert set(named) == {culprit for *_, culprit in PLANTED}
