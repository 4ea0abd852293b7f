"""Reads many files as one: the shards of a checkpoint, and folders."""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from stat import S_ISREG

from samebits._files.contents import WHOLE, Content, Contents, Members, RawBytes, TextArray
from samebits._files.errors import MOST_MEMBERS, about, damaged, too_many
from samebits._files.formats import read_file, reader_of
from samebits._files.json_files import read_json
from samebits._files.numerals import default_type, to_array
from samebits._files.raw_files import mapped_bytes
from samebits._files.surroundings import text_of
from samebits._files.text_files import read_text
from samebits._mappings import repeated_key
from samebits._wording import listed, quoted

_SHARD_NUMBER = re.compile(r"-\d{5}-of-(\d{5,6})(?=\.)")
_INDEX = re.compile(r"(\.\w+)\.index(\.\w+)?\.json$")
_WEIGHTS = re.compile(r"\w*model(\.\w+)?\.(safetensors|bin)")

_Opener = Callable[[Path], Contents]


def read_path(path: Path) -> Contents:
    # One file is open at a time, since PyTorch's old format is read into memory whole.
    opened = lru_cache(maxsize=1)(read_file)
    if path.is_dir():
        return _read_folder(Contents({}), path, "", opened)
    if places := _weight_map(path):
        return _include_shards(Contents({}), _shards(path, places), places, "", opened)
    return read_file(path)


def _weight_map(file: Path) -> dict[str, str]:
    """Each tensor's shard, if `file` is the index of a sharded checkpoint."""
    if file.suffix.lower() != ".json" or not file.is_file():
        return {}
    if not re.search(rb'"weight_map"\s*:', mapped_bytes(file).data):
        return {}
    try:
        places = json.loads(text_of(file))["weight_map"]
    except (KeyError, RecursionError, TypeError, json.JSONDecodeError) as error:
        raise damaged(error) from None
    if not (
        places and isinstance(places, dict) and all(type(name) is str for name in places.values())
    ):
        raise damaged("its weight_map does not name a shard for each tensor")
    return places


def _shards(index: Path, places: dict[str, str]) -> list[Path]:
    names = sorted(set(places.values()))
    for name in names:
        # Otherwise one file could have any other read.
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ValueError(f"the shard {quoted(name)} is outside the index's folder")
    return [index.parent / name for name in names]


def _include_shards(
    whole: Contents, shards: list[Path], places: dict[str, str], name: str, opened: _Opener
) -> Contents:
    for shard in shards:
        with about(shard.name):
            _include(whole, shard, name, opened)
    if lost := [key for key in places if _within(name, key) not in whole.members]:
        raise damaged(f"the index lists tensors that no shard holds: {listed(lost)}")
    return whole


def _include(whole: Contents, file: Path, name: str, opened: _Opener) -> None:
    part = opened(file)
    for key in _keys(part):
        _add(whole.members, _within(name, key) or file.stem, partial(_member, opened, file, key))
    whole.skipped.extend(f"{phrase} in {file.name}" for phrase in part.skipped)


def _keys(part: Contents) -> list[str]:
    return [WHOLE] if WHOLE in part.members else [*part.members, *part.extras]


def _within(name: str, key: str) -> str:
    return "/".join(filter(None, (name, key)))


def _add(members: Members, key: str, member: Callable[[], Content]) -> None:
    if key in members:
        raise repeated_key(key)
    members[key] = member


def _member(opened: _Opener, file: Path, key: str) -> Content:
    part = opened(file)
    if not (member := part.members.get(key) or part.extras.get(key)):
        raise ValueError(f"{file.name} was written to after it was opened")
    content = member()
    return content._replace(default_type="uint8") if isinstance(content, RawBytes) else content


def _read_folder(whole: Contents, folder: Path, name: str, opened: _Opener) -> Contents:
    """A model's weights keep their own keys, however they are sharded. Other files add a name."""
    paths = sorted(islice(folder.iterdir(), MOST_MEMBERS + 1))
    if len(paths) + len(whole.members) + len(whole.skipped) > MOST_MEMBERS:
        raise too_many()
    whole.skipped.extend(name + path.name for path in paths if path.name[0] == ".")
    paths = [path for path in paths if path.name[0] != "."]
    groups = _grouped([path for path in paths if not path.is_dir()])
    candidates = [group for group in groups if _WEIGHTS.fullmatch(group)]
    weights = min(candidates, key=lambda x: (x.endswith(".bin"), len(x)), default=None)
    stems = Counter(Path(group).stem for group in groups)
    for group, (files, places) in groups.items():
        stem = name + (Path(group).stem if stems[Path(group).stem] == 1 else group)
        if group == weights or places or len(files) > 1:
            _include_shards(whole, files, places, name[:-1] if group == weights else stem, opened)
            continue
        with about(name + group):
            if not S_ISREG(files[0].stat().st_mode) or (weights and _is_text(files[0])):
                whole.skipped.append(name + group)  # Such as a configuration or a tokenizer.
            elif _holds_arrays(files[0], opened):
                _include(whole, files[0], stem, opened)
            else:
                # It counts by its bytes, so that a change in it cannot pass.
                _add(whole.members, f"{name}{group} (bytes)", partial(mapped_bytes, files[0]))
    for path in filter(Path.is_dir, paths):
        if path.resolve() in (above.resolve() for above in path.parents):
            raise ValueError(f"{name}{path.name} links to a folder that holds it")
        _read_folder(whole, path, f"{name}{path.name}/", opened)
    return whole


def _grouped(files: list[Path]) -> dict[str, tuple[list[Path], dict[str, str]]]:
    """Each checkpoint's files and index, by the name that it would have as one file."""
    groups: dict[str, tuple[list[Path], dict[str, str]]] = {}
    names, indexed = {file.name for file in files}, set()
    for file in (file for file in files if _INDEX.search(file.name)):
        with about(file.name):
            if places := _weight_map(file):
                shards = _shards(file, places)
                name = _INDEX.sub(r"\2\1", file.name)
                is_taken = name in names - {shard.name for shard in shards}
                groups[file.name if is_taken else name] = shards, places
                indexed.update([file, *shards])
    taken = names | set(groups)
    for file in (file for file in files if file not in indexed):
        name = _SHARD_NUMBER.sub("", file.name)
        groups.setdefault(file.name if name in taken else name, ([], {}))[0].append(file)
    for name, (shards, places) in groups.items():
        number = _SHARD_NUMBER.search(shards[0].name)
        if number and not places and name not in names and len(shards) < int(number[1]):
            raise damaged(f"{name} has {len(shards)} of its {int(number[1])} shards")
    return groups


def _is_text(file: Path) -> bool:
    with suppress(ValueError):
        is_binary = b"\0" in mapped_bytes(file)[:1024].tobytes()
        return not is_binary and reader_of(file) in (read_text, read_json)
    return False


def _holds_arrays(file: Path, opened: _Opener) -> bool:
    try:
        part = opened(file)
        for key in _keys(part) if reader_of(file) in (read_text, read_json) else ():
            text = part.members[key]()
            if isinstance(text, TextArray):
                to_array(text, default_type(text))
                if not all(doubt.only_if_floating for doubt in text.doubts):
                    return False
    except ValueError:
        return False
    return bool(_keys(part))
