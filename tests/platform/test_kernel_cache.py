"""The disk cache saves compiling, and no fault of it is the user's problem."""

import hashlib

import pytest
from calls import BROKEN_ARGMAX, DEVICES, RIGHT, argmax_on

pytestmark = pytest.mark.parametrize("device", DEVICES)

CHECKSUM_LENGTH = 64


@pytest.fixture
def entry(isolated, device, tmp_path):
    """The file of argmax's kernel, in a cache that has seen one call."""
    assert isolated(argmax_on, device, SAMEBITS_CACHE_DIR=tmp_path / "new" / "cache") == RIGHT
    files = (tmp_path / "new" / "cache").iterdir()
    (file,) = (file for file in files if b"find_extremes" in file.read_bytes())
    return file


def without_compiler(isolated, device, cache):
    return isolated(argmax_on, device, SAMEBITS_CACHE_DIR=cache, **BROKEN_ARGMAX[device])


def test_a_warm_cache_is_used(isolated, device, entry):
    assert without_compiler(isolated, device, entry.parent) == RIGHT
    entry.unlink()
    assert "could not compile" in without_compiler(isolated, device, entry.parent)


def emptied(entry):
    return b""


def truncated(entry):
    return entry.read_bytes()[:-100]


def flipped(entry):
    data = bytearray(entry.read_bytes())
    data[len(data) // 2] ^= 1
    return bytes(data)


def unloadable(entry):
    """Whole by its checksum, as what an older driver built would be."""
    binary = b"no driver takes this" * 10
    return hashlib.sha256(entry.name.encode() + binary).hexdigest().encode() + binary


@pytest.mark.parametrize("damage", [emptied, truncated, flipped, unloadable])
def test_a_damaged_entry_is_replaced(isolated, device, entry, damage):
    damaged = damage(entry)
    entry.write_bytes(damaged)
    assert isolated(argmax_on, device, SAMEBITS_CACHE_DIR=entry.parent) == RIGHT
    data = entry.read_bytes()
    assert data != damaged
    checksum = hashlib.sha256(entry.name.encode() + data[CHECKSUM_LENGTH:]).hexdigest()
    assert data.startswith(checksum.encode())


# Permissions do not stop root, so these put the wrong kind of file in the way.
def test_a_folder_that_cannot_be_made(isolated, device, tmp_path):
    (tmp_path / "file").touch()
    assert isolated(argmax_on, device, SAMEBITS_CACHE_DIR=tmp_path / "file" / "cache") == RIGHT


def test_an_entry_that_cannot_be_read_or_replaced(isolated, device, entry):
    entry.unlink()
    entry.mkdir()
    before = set(entry.parent.iterdir())
    assert isolated(argmax_on, device, SAMEBITS_CACHE_DIR=entry.parent) == RIGHT
    assert set(entry.parent.iterdir()) == before, "a draft was left behind"
