"""The dispatch mode that puts each call in a trace."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch._ops import HigherOrderOperator
from torch._subclasses import FakeTensor

from samebits._traces.events import Operand, Site
from samebits.torch import _patches, _stack
from samebits.torch._mode import current_scope
from samebits.torch._recording.bundle import SavedCall, copied
from samebits.torch._recording.fingerprints import (
    Unseen,
    dense_parts,
    fingerprint_of,
    form_of,
    is_wrapper,
)
from samebits.torch._recording.inputs import Inputs, random_state, tensors_in
from samebits.torch._recording.log import Log
from samebits.torch._recording.operators import Traits, traits_of
from samebits.torch._recording.places import Places
from samebits.torch._routing import run_pytorchs
from samebits.torch._schemas import (
    Arguments,
    Keywords,
    Operator,
    Tensor,
    has_no_data,
    is_composite,
    is_plain,
    leaves,
    split_as_pytorch,
)
from samebits.torch.lowering.table import entry_of

_CPU = torch.device("cpu")

_COMPILED = "Kernels that torch.compile wrote are not recorded, so their results count as inputs."
_COLLECTIVE = "What a collective delivers is not recorded, and so counts as an input."
_OBJECTS = "{} takes an object whose contents are not recorded, so its inputs may differ unseen."
_OTHER_THREAD = "Another thread ran a module, and record() holds only its own thread's calls."


class RecordingMode(_stack.Observer, _patches.CompilerWatcher):
    supports_higher_order_operators = True

    def __init__(self, open_log: Callable[[], Log], notes_threads: bool) -> None:
        super().__init__()
        self._open_log = open_log
        self._notes_threads = notes_threads
        self.places = Places(self._add_boundary, self._note_other_thread)

    def callback_for(self, callback: Any) -> Any:
        self._open_log().note(_COMPILED)
        return callback

    def handle(
        self, func: Operator, types: Sequence[type], args: Arguments, kwargs: Keywords
    ) -> Any:
        if isinstance(func, HigherOrderOperator):
            return self._record_whole(func, args, kwargs)
        if any(is_wrapper(kind) and kind is not FakeTensor for kind in types):
            return NotImplemented  # The subclass comes back with plain tensors.
        traits = traits_of(func)
        if traits.allocates or traits.resizes:
            return _run_and_clear(func, traits, args, kwargs)
        if is_composite(func) and _can_split(func, args, kwargs):
            # Then a trace is the same with autograd and without.
            with _stack.reentering(self, func):
                return split_as_pytorch(func, *args, **kwargs)
        if traits.is_idle or not _has_data(args, kwargs) or not (log := self._open_log()).is_open:
            return run_pytorchs(func, args, kwargs)
        if traits.is_collective:
            # Its tensors may still be in transit.
            log.note(_COLLECTIVE)
            self._add(log, traits.name, Inputs({}, self.places), [])
            return func(*args, **kwargs)
        return self._record(log, func, traits, args, kwargs)

    def watch_step(
        self, name: str, operands: Arguments, written: Arguments, settings: Keywords
    ) -> Callable[[], None]:
        if not (log := self._open_log()).is_open:
            return lambda: None
        with Unseen():
            inputs = Inputs({"operands": operands, **settings}, self.places)
        return lambda: self._add(log, f"samebits.{name}", inputs, written)

    def _record_whole(self, func: Any, args: Arguments, kwargs: Keywords) -> Any:
        """An operator that takes functions, such as `cond`, counts as one call."""
        if not _has_data(args, kwargs) or not (log := self._open_log()).is_open:
            return func(*args, **kwargs)
        with Unseen():
            inputs = Inputs({"operands": tensors_in([args, dict(kwargs)])}, self.places)
        result = func(*args, **kwargs)
        self._add(log, f"higher_order.{func.name()}", inputs, tensors_in(result))
        return result

    def _record(
        self, log: Log, func: Operator, traits: Traits, args: Arguments, kwargs: Keywords
    ) -> Any:
        given = dict(zip(traits.labels, args, strict=False), **kwargs)
        written = tensors_in([given.get(x) for x in traits.labels if x in traits.written])
        copies: dict[int, Tensor] = {}
        with Unseen():
            read = {label: x for label, x in given.items() if label not in traits.unread}
            inputs = Inputs(read, self.places)
            state = random_state(given) if traits.draws else None
            if log.saves_calls:
                copied(written, copies)
        result = run_pytorchs(func, args, kwargs)
        results = list(result) if isinstance(result, list | tuple) else [result]
        del results[traits.scratch]
        outputs = tensors_in(results)
        outputs += [x for x in written if not any(x is each for each in outputs)]
        if state is not None:
            with Unseen():
                # Attention counts as random even without dropout.
                if torch.equal(state, random_state(given)):
                    state = None
                inputs.add_random_state(state)
        if inputs.has_objects:
            log.note(_OBJECTS.format(traits.name))

        def save() -> SavedCall:
            given_args, given_kwargs = copied((args, kwargs), copies)
            returned, made = copied((result, outputs), {})
            device = outputs[0].device if outputs else _CPU
            return SavedCall(func, given_args, given_kwargs, returned, made, state, device)

        self._add(log, traits.name, inputs, outputs, save, traits.copies)
        return result

    def _add(
        self,
        log: Log,
        op: str,
        inputs: Inputs,
        outputs: Sequence[Tensor],
        save: Callable[[], SavedCall] | None = None,
        is_copy: bool = False,
        is_boundary: bool = False,
    ) -> None:
        places, node = self.places, torch._C._current_autograd_node()
        source = places.source(node)
        log.read_settings(outputs[0].device if outputs else _CPU)
        with Unseen():
            parts = [part for x in outputs for part in dense_parts(x)]
            found = [fingerprint_of(part) for part in parts]
            hashes, forms = [x[0] for x in found], [form_of(part) for part in parts]
            is_faithful = is_copy and hashes == inputs.hashes and _keeps_type(forms, inputs)
            if is_faithful or (outputs and not parts):
                return
            site = Site(
                op,
                places.current(),
                source,
                node is not None,
                places.in_module,
                is_boundary,
                tuple(inputs.operands),
                tuple([Operand("result", form) for form in forms]),
            )
            fingerprints = b"".join([*inputs.hashes, *hashes, *(x[1] for x in found)])
            log.add(site, fingerprints, inputs.arguments, save)

    def _add_boundary(self, module: Any, output: Any) -> None:
        # TorchScript's tracer would record our look at the shapes.
        if torch._C._is_tracing():
            return
        if (outputs := tensors_in(output)) and (log := self._open_log()).is_open:
            op = f"{type(module).__name__}.forward"
            self._add(log, op, Inputs({}, self.places), outputs, is_boundary=True)

    def _note_other_thread(self) -> None:
        if self._notes_threads:
            self._open_log().note(_OTHER_THREAD)


def _keeps_type(forms: list[str], inputs: Inputs) -> bool:
    """With the same hash too, a copy only moves a tensor to another device or layout."""
    given = [x.form for x in inputs.operands]
    return [x.partition("[")[0] for x in forms] == [x.partition("[")[0] for x in given]


def _has_data(args: Arguments, kwargs: Keywords) -> bool:
    """Nor can anything be read while a CUDA graph is captured."""
    tensors = [x for x in leaves(args, kwargs) if isinstance(x, torch.Tensor)]
    is_captured = torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()
    return not is_captured and not any(map(has_no_data, tensors))


def _can_split(func: Operator, args: Arguments, kwargs: Keywords) -> bool:
    if entry_of(func).lowering is not None and current_scope():
        return False
    return all(is_plain(x) for x in leaves(args, kwargs) if isinstance(x, torch.Tensor))


def _run_and_clear(func: Operator, traits: Traits, args: Arguments, kwargs: Keywords) -> Any:
    """A tensor that is filled piece by piece would otherwise differ by what its memory held."""
    kept = args[0].untyped_storage().nbytes() if traits.resizes and is_plain(args[0]) else 0
    x = func(*args, **kwargs)
    # Deterministic algorithms fill it themselves.
    if is_plain(x) and not has_no_data(x) and not torch._C._get_deterministic_algorithms():
        with Unseen():
            if x.is_cpu or x.is_cuda:
                x.new_empty(0, dtype=torch.uint8).set_(x.untyped_storage())[kept:].zero_()
            elif traits.allocates:
                x.zero_()
    return x


@contextmanager
def recording(open_log: Callable[[], Log], *, notes_threads: bool = False) -> Iterator[None]:
    """`open_log` is asked at each call, so that a thread which makes none needs no file."""
    _patches.install()
    mode = RecordingMode(open_log, notes_threads)
    with ExitStack() as undo:
        mode.places.watch(undo)
        _stack.push(mode)
        undo.callback(_stack.remove, mode)
        yield


@contextmanager
def recorded_in(log: Log, *, notes_threads: bool = False) -> Iterator[None]:
    try:
        with recording(lambda: log, notes_threads=notes_threads):
            yield
    except BaseException as error:
        log.close(error)
        raise
    log.close(None)
