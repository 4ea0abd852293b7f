"""Output files are replaced whole or not at all."""

import os
import resource

import pytest

from samebits._atomic import replace_together, replacing


def test_old_file_stays_until_the_new_one_is_whole(tmp_path):
    file = tmp_path / "out"
    file.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(file) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == ["out"]
    with replacing(file) as stream:
        stream.write(b"new")
        stream.flush()
        assert file.read_bytes() == b"old"
    assert file.read_bytes() == b"new"
    assert os.listdir(tmp_path) == ["out"]


def test_two_writers_do_not_mix(tmp_path):
    file = tmp_path / ("n" * 255)  # The longest name that file systems take.
    with replacing(file) as outer:
        outer.write(b"outer")
        with replacing(file) as inner:
            inner.write(b"the inner one")
    assert file.read_bytes() == b"outer"


def test_a_private_file_stays_private(tmp_path):
    file = tmp_path / "out"
    file.touch(0o600)
    with replacing(file) as stream:
        assert os.fstat(stream.fileno()).st_mode & 0o777 == 0o600
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("sizes", [(200, 9), (9, 200)])
def test_a_full_disk_keeps_all_files_of_a_set(tmp_path, sizes):
    files = [tmp_path / "a", tmp_path / "b"]
    replace_together(dict.fromkeys(files, b"old"))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        with pytest.raises(ValueError, match="cannot be written: File too large"):
            replace_together(dict(zip(files, map(bytes, sizes), strict=True)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old", b"old"]


def test_link_stays_a_link(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("target")
    with replacing(link) as stream:
        stream.write(b"new")
    assert link.is_symlink() and (tmp_path / "target").read_bytes() == b"new"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent/out", "No such file"), ("folder", "not a regular"), ("pipe", "not a regular")],
)
def test_unwritable_place_is_named(tmp_path, name, cause):
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    message = f"{name}: cannot be written: {cause}"
    with pytest.raises(ValueError, match=message), replacing(tmp_path / name):
        pass
    assert sorted(os.listdir(tmp_path)) == ["folder", "pipe"]
    assert (tmp_path / "pipe").is_fifo()
