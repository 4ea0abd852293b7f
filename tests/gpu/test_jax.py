"""What only JAX does: it computes ahead on a stream that it hides, and it donates arrays."""

import jax
from frameworks import ROUNDS, sample

import samebits as sb


def test_we_wait_for_a_temporary_that_is_still_being_computed(framework):
    # Each pass reverses the rows, and so costs time but changes no bit.
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 1000, lambda _, y: y[::-1], x))
    for seed in ROUNDS:
        result = sb.argmax(slow(framework.upload(sample(seed))), axis=1)
        assert isinstance(result, jax.Array)
        assert result.tolist() == sample(seed).argmax(axis=1).tolist()


def test_an_input_may_be_donated_straight_after_the_call(framework):
    negate_in_place = jax.jit(lambda x: -x, donate_argnums=0)
    for seed in ROUNDS:
        x = -framework.upload(-sample(seed))
        framework.stall_default_stream()
        result = sb.argmax(x, axis=1)
        negate_in_place(x).block_until_ready()
        assert x.is_deleted()
        assert result.tolist() == sample(seed).argmax(axis=1).tolist()
