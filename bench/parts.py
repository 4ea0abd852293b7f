"""The parts of the benchmark. Each imports its libraries late, since no environment has all."""

from collections.abc import Callable, Iterator

from bench.results import Entry


def _operations(device: str) -> Iterator[Entry]:
    from bench import contests

    yield from contests.entries(device)
    # These take no device, and so run only on the best CPU path.
    if device == "cpu":
        from bench import hashing, judging, shapes

        yield from shapes.entries(tuned=True)
        yield from judging.entries()
        yield hashing.ENTRY


def _layers(device: str) -> Iterator[Entry]:
    from bench import layers

    return layers.entries()


def _models(device: str) -> Iterator[Entry]:
    from bench import models

    return models.entries()


def _shapes(device: str) -> Iterator[Entry]:
    from bench import shapes

    return shapes.entries(tuned=False)


def _clusters(device: str) -> Iterator[Entry]:
    from bench import clusters

    return clusters.entries()


PARTS: dict[str, Callable[[str], Iterator[Entry]]] = {
    "operations": _operations,
    "layers": _layers,
    "models": _models,
    "shapes": _shapes,
    "clusters": _clusters,
}
