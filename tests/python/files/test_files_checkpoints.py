"""`diff` and `digest` of mappings, containers, sharded checkpoints and folders."""

import hashlib
import json
import os
import shutil
import weakref
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import samebits as sb
from oracle import assert_same_bits
from samebits.cli import main

WEIGHTS = {
    f"layers.{at}.weight": torch.from_numpy(np.random.default_rng(at).standard_normal((4, 5))).to(
        dtype
    )
    for at, dtype in enumerate([torch.float32, torch.bfloat16, torch.float16, torch.float64])
}
KEYS = list(WEIGHTS)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


def save_sharded(folder, weights, shards=2, name="model.safetensors"):
    """In the layout of transformers."""
    Path(folder).mkdir(parents=True)
    stem, suffix = name.split(".")
    save = torch.save if suffix == "bin" else safetensors.torch.save_file
    files = [f"{stem}-{at + 1:05}-of-{shards:05}.{suffix}" for at in range(shards)]
    places = {key: files[at % shards] if shards > 1 else name for at, key in enumerate(weights)}
    for file in set(places.values()):
        save({key: weights[key] for key in weights if places[key] == file}, f"{folder}/{file}")
    if shards > 1:
        index = {"metadata": {"total_size": 320}, "weight_map": places}
        Path(folder, f"{name}.index.json").write_text(json.dumps(index))
    Path(folder, "config.json").write_text(json.dumps({"shards": shards}))


def changed():
    """One status of each kind, with the worst values under the later keys."""
    weights = dict(WEIGHTS, extra=torch.ones(2))
    weights[KEYS[0]] = WEIGHTS[KEYS[0]] * 1.001
    weights[KEYS[1]] = WEIGHTS[KEYS[1]] * 2
    weights[KEYS[2]] = WEIGHTS[KEYS[2]].T.contiguous()
    del weights[KEYS[3]]
    return weights


RANKED = [
    (KEYS[1], "different"),
    (KEYS[0], "different"),
    (KEYS[2], "other_shape"),
    (KEYS[3], "only_in_a"),
    ("extra", "only_in_b"),
]


def test_mappings_are_compared_key_by_key():
    found = sb.diff(WEIGHTS, changed())
    assert [(x.key, x.status) for x in found.arrays] == RANKED
    assert not found.ok
    assert found.arrays[0].relative_rms == pytest.approx(0.5)
    assert found.arrays[0].difference.patterns == ["constant_factor"]
    assert found.arrays[2].shapes == ((4, 5), (5, 4))
    *rows, one, other = str(found).split("\n")[2:]
    assert [row.split()[0] for row in rows] == [key for key, _ in RANKED]
    assert one != other and all(x.startswith("The tolerance is rtol") for x in (one, other))
    assert sb.diff(WEIGHTS, dict(reversed(WEIGHTS.items()))).ok
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(found)
    with pytest.raises(TypeError, match="one of each"):
        sb.diff(WEIGHTS, np.ones(2))


def test_a_nan_is_worse_than_any_number():
    found = sb.diff(
        {"a": [1.0], "b": [1.0, 2], "c": [1]}, {"a": [-9.0], "b": [np.nan, 2], "c": [2]}
    )
    assert [x.key for x in found.arrays] == ["b", "a", "c"]
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["counts"]["different"] == 3


def test_nested_state_is_compared_with_its_plain_numbers(command):
    layer = torch.nn.Linear(2, 2)
    optimiser = torch.optim.Adam(layer.parameters())
    layer(torch.ones(2)).sum().backward()
    optimiser.step()
    a = {"model": layer.state_dict(), "optimiser": optimiser.state_dict(), "name": "run"}
    torch.save(a, "a.pt")
    optimiser.param_groups[0]["betas"] = (0.9, 0.95)
    b = dict(a, optimiser=optimiser.state_dict())
    torch.save(b, "b.pt")
    for found in (sb.diff(a, b).to_dict(), json.loads(command("diff a.pt b.pt --json")[1])):
        unequal = [x["key"] for x in found["arrays"] if x["status"] != "equal"]
        assert unequal == ["optimiser.param_groups.0.betas"]
        assert "name" in found["notes"][0]
    assert json.loads(command("digest a.pt --json")[1])["digest"] == sb.digest(a)
    assert command("diff a.pt:model b.pt:model")[:2][0] == 0
    assert list(sb.load_all("a.pt:model")) == ["weight", "bias"]


def test_the_digest_of_a_mapping_is_as_defined():
    x, y = np.ones(2), np.int8([1])
    lines = f"mapping\n3 a.0 {sb.digest(y)}\n2 é {sb.digest(x)}\n"
    assert sb.digest({"é": x, "a": [y], "b": None}) == hashlib.sha256(lines.encode()).hexdigest()
    with pytest.raises(TypeError, match="'a' holds set"):
        sb.digest({"a": {1}})
    with pytest.raises(ValueError, match=r"two items have the key 'a\.b'"):
        sb.digest({"a.b": x, "a": {"b": x}})


class MadeOnDemand(Mapping):
    def __init__(self):
        self.made, self.most_alive = [], 0

    def __getitem__(self, key):
        array = np.full(3, float(key))
        self.made.append(weakref.ref(array))
        self.most_alive = max(self.most_alive, sum(ref() is not None for ref in self.made))
        return array

    def __iter__(self):
        return iter(range(20))

    def __len__(self):
        return 20


def test_arrays_are_not_kept():
    a, b = MadeOnDemand(), MadeOnDemand()
    assert sb.diff(a, b).counts["equal"] == 20
    assert sb.digest(a) == sb.digest(dict(MadeOnDemand()))
    assert max(a.most_alive, b.most_alive) <= 2


@pytest.mark.parametrize(
    "names",
    ["a b", "a/model.safetensors.index.json b/pytorch_model.bin.index.json", "a b.pt", "whole b"],
)
def test_checkpoints_are_compared_however_they_are_stored(command, names):
    save_sharded("a", WEIGHTS)
    save_sharded("whole", WEIGHTS, 1)
    save_sharded("b", changed(), 3, "pytorch_model.bin")
    torch.save(changed(), "b.pt")
    status, out, _ = command(f"diff {names} --json")
    report = json.loads(out)
    assert (status, report["version"], report["kind"]) == (1, 1, "mappings")
    assert [(x["key"], x["status"]) for x in report["arrays"]] == RANKED
    assert command(f"diff {names}")[1].startswith(sb.diff(WEIGHTS, changed()).text)
    for name, weights in zip(names.split(), (WEIGHTS, changed()), strict=True):
        assert sb.digest(weights) in command(f"digest {name}")[1]
        assert sb.digest(sb.load_all(name)) == sb.digest(weights)


def test_a_folder_names_what_it_skips_and_needs_no_index(command):
    save_sharded("a", WEIGHTS)
    save_sharded("b", WEIGHTS, 4)
    os.remove("b/model.safetensors.index.json")
    assert command("diff a b") == (
        0,
        "4 arrays: 4 equal.\nSkipped in a: config.json.\nSkipped in b: config.json.\n",
        "",
    )
    assert_same_bits(sb.load(f"b:{KEYS[0]}"), WEIGHTS[KEYS[0]].numpy())


@pytest.mark.parametrize(
    ("name", "lost", "cause"),
    [
        ("a", [], "model-00002-of-00002.safetensors: cannot be read"),
        ("a/model.safetensors.index.json", [], "model-00002-of-00002.safetensors: cannot be read"),
        ("a", ["model.safetensors.index.json"], "1 of its 2 shards"),
    ],
)
def test_a_checkpoint_that_lacks_a_shard_does_not_pass(command, name, lost, cause):
    save_sharded("a", WEIGHTS)
    for file in [*lost, "model-00002-of-00002.safetensors"]:
        Path("a", file).unlink()
    status, _, err = command(f"diff {name} {name}")
    assert (status, cause in err) == (2, True)


@pytest.mark.parametrize(
    ("places", "cause"),
    [
        ({"w": "../x.safetensors"}, "outside the index's folder"),
        ({"w": "model.safetensors"}, "no shard holds: w"),
        ({"w": 3}, "does not name a shard"),
    ],
)
def test_an_index_is_not_trusted(command, places, cause):
    save_sharded("a", WEIGHTS, 1)
    Path("a/x.json").write_text(json.dumps({"weight_map": places}))
    with pytest.raises(ValueError, match=cause):
        sb.load_all("a/x.json")


def test_every_file_of_a_folder_of_outputs_counts(command):
    for folder, value in (("a", 1), ("b", 2)):
        Path(folder, "sub").mkdir(parents=True)
        np.save(f"{folder}/same.npy", [1, 2])
        np.savez(f"{folder}/sub/step.npz", x=[value], name="text")
        Path(folder, "table.csv").write_text(f"x,y\n{value},5\n7,8")
        Path(folder, "notes.md").write_text(f"Run number {value} failed")
        np.float32([value]).tofile(f"{folder}/raw.bin")
    report = json.loads(command("diff a b --json")[1])
    statuses = {x["key"]: x["status"] for x in report["arrays"]}
    unequal = ["sub/step/x", "table", "notes.md (bytes)", "raw"]
    assert statuses == {"same": "equal", **dict.fromkeys(unequal, "different")}
    shutil.rmtree("b")
    os.mkdir("b")
    assert command("diff b b") == (2, "", "samebits: b: holds no array\n")


@pytest.mark.parametrize("save", [torch.save, safetensors.torch.save_file])
def test_a_file_that_changes_under_a_mapping_is_refused(command, save):
    save(WEIGHTS, "x.bin")
    arrays = sb.load_all("x.bin")
    Path("x.bin").write_bytes(b"gone")
    with pytest.raises(ValueError, match="written to after it was opened"):
        arrays[KEYS[0]]


def test_keys_stay_text(command):
    key = "<script>\x1b[2J"
    np.savez("a.npz", **{key: [1], "b": [1]})
    np.savez("b.npz", **{key: [2], "b": [1]})
    for line in ("diff a.npz b.npz --html page.html", "digest a.npz"):
        assert "<script>\\x1b[2J" in command(line)[1]
    assert "&lt;script&gt;" in Path("page.html").read_text()
    assert "<script>" not in Path("page.html").read_text()
