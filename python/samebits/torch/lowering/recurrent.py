"""Recurrent layers, in the steps that PyTorch takes on a CPU without oneDNN."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.nn.functional import linear

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.gates import fused
from samebits.torch.lowering.random import dropout
from samebits.torch.lowering.table import composite

State = tuple[Tensor, ...]
"""The hidden values, and for an LSTM the cell's."""


class _Weights(NamedTuple):
    of_input: Tensor
    of_hidden: Tensor
    input_bias: Tensor | None = None
    hidden_bias: Tensor | None = None
    projection: Tensor | None = None

    def from_input(self, x: Tensor) -> Tensor:
        return linear(x, self.of_input, self.input_bias)

    def from_hidden(self, state: State) -> Tensor:
        return linear(state[0], self.of_hidden, self.hidden_bias)


Cell = Callable[[Tensor, State, _Weights], State]
"""Takes a step's input once it has been through `from_input`."""


def _plain_cell(
    activate: Callable[[Tensor], Tensor], x: Tensor, state: State, w: _Weights
) -> State:
    return (activate(w.from_hidden(state) + x),)


def _lstm_gates(x: Tensor, of_hidden: Tensor, cell: Tensor) -> State:
    i, f, g, o = (of_hidden + x).chunk(4, 1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    cell = f * cell + i * g
    return o * cell.tanh(), cell


def _gru_gates(x: Tensor, of_hidden: Tensor, hidden: Tensor) -> Tensor:
    of_x, of_hidden = x.chunk(3, 1), of_hidden.chunk(3, 1)
    reset = (of_hidden[0] + of_x[0]).sigmoid()
    update = (of_hidden[1] + of_x[1]).sigmoid()
    new = (of_x[2] + of_hidden[2] * reset).tanh()
    return (hidden - new) * update + new


_fused_lstm_gates = fused("lstm_gates", _lstm_gates, results=2)
_fused_gru_gates = fused("gru_gates", _gru_gates, results=1)


def _lstm_cell(x: Tensor, state: State, w: _Weights) -> State:
    hidden, cell = _fused_lstm_gates(x, w.from_hidden(state), state[1])
    return hidden if w.projection is None else hidden @ w.projection.t(), cell


def _gru_cell(x: Tensor, state: State, w: _Weights) -> State:
    return (_fused_gru_gates(x, w.from_hidden(state), state[0]),)


def _joined(*states: State) -> State:
    return tuple(map(torch.cat, zip(*states, strict=True)))


def _rows(state: State, begin: int, end: int | None) -> State:
    return tuple(x[begin:end] for x in state)


def _sweep(
    cell: Cell, steps: Sequence[Tensor], first: State, w: _Weights, backward: bool
) -> tuple[list[Tensor], State]:
    """In a packed batch the later steps have fewer rows, since the longest sequences come first."""
    steps = steps[::-1] if backward else steps
    state = _rows(first, 0, len(steps[0])) if len(steps[0]) < len(first[0]) else first
    outputs, finished = [], []
    for x in steps:
        if len(x) < len(state[0]):
            finished.append(_rows(state, len(x), None))
            state = _rows(state, 0, len(x))
        elif len(x) > len(state[0]):
            state = _joined(state, _rows(first, len(state[0]), len(x)))
        state = cell(x, state, w)
        outputs.append(state[0])
    last = _joined(state, *reversed(finished)) if finished else state
    return outputs[::-1] if backward else outputs, last


def _stack_of_layers(
    cell: Cell, x: Tensor, sizes: list[int] | None, first: Any, params: Sequence[Tensor], *how: Any
) -> tuple[Tensor, ...]:
    """Without `sizes`, the steps lie along the first axis."""
    has_biases, depth, rate, training, bidirectional = how
    if len(x) == 0:
        raise RuntimeError("Expected sequence length to be larger than 0 in RNN")
    states = list(
        zip(*(h.unbind() for h in (first if cell is _lstm_cell else [first])), strict=True)
    )
    if len(states) != depth * (1 + bidirectional) or len(params) % len(states):
        raise RuntimeError(
            f"Expected {depth * (1 + bidirectional)} hidden states and their weights"
        )
    share = len(params) // len(states)
    lasts: list[State] = []
    for level in range(depth):
        halves = []
        for backward in (False, True)[: 1 + bidirectional]:
            own = params[len(lasts) * share :][:share]
            w = _Weights(*own[:2], *(() if has_biases else (None, None)), *own[2:])
            wide = w.from_input(x)
            steps = wide.unbind() if sizes is None else wide.split(sizes)
            outputs, last = _sweep(cell, steps, states[len(lasts)], w, backward)
            halves.append(torch.stack(outputs) if sizes is None else torch.cat(outputs))
            lasts.append(last)
        x = torch.cat(halves, -1) if bidirectional else halves[0]
        x = dropout(x, rate, training and level < depth - 1)
    return x, *map(torch.stack, zip(*lasts, strict=True))


def _padded(cell: Cell, x: Tensor, *args: Any) -> tuple[Tensor, ...]:
    *args, batch_first = args  # type: ignore[assignment]
    y, *lasts = _stack_of_layers(cell, x.transpose(0, 1) if batch_first else x, None, *args)
    return y.transpose(0, 1) if batch_first else y, *lasts


def _packed(cell: Cell, x: Tensor, sizes: Tensor, *args: Any) -> tuple[Tensor, ...]:
    return _stack_of_layers(cell, x, sizes.tolist(), *args)


def _one_step(cell: Cell, x: Tensor, given: Any, *params: Tensor | None) -> Any:
    w, state = _Weights(*params), tuple(given) if cell is _lstm_cell else (given,)
    if any(h.shape != (len(x), w.of_hidden.shape[1]) for h in state):
        raise RuntimeError(f"expected hidden states of the shape {len(x), w.of_hidden.shape[1]}")
    state = cell(w.from_input(x), state, w)
    return state if cell is _lstm_cell else state[0]


_CELLS: dict[str, Cell] = {
    "lstm": _lstm_cell,
    "gru": _gru_cell,
    "rnn_tanh": partial(_plain_cell, torch.tanh),
    "rnn_relu": partial(_plain_cell, torch.relu),
}
for _name, _cell in _CELLS.items():
    composite(f"{_name}.input")(partial(_padded, _cell))
    composite(f"{_name}.data")(partial(_packed, _cell))
    composite(f"{_name}_cell")(partial(_one_step, _cell))
