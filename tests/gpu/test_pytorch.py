"""What only a real GPU can show of our work inside PyTorch: its allocator, graphs and processes."""

from multiprocessing.reduction import ForkingPickler

import pytest
import torch
import torch.multiprocessing
from torch.nn import functional

import samebits as sb


def test_results_lie_in_pytorch_s_memory():
    x = torch.randn(1000, 300, device="cuda")
    before = torch.cuda.memory_allocated()
    result = sb.sort(x, axis=1)
    assert torch.cuda.memory_allocated() - before >= result.nbytes
    assert ForkingPickler.dumps(result)


def test_running_out_of_memory_is_pytorch_s_error():
    with pytest.raises(torch.OutOfMemoryError):
        sb.exp(torch.ones(1, device="cuda").expand(2**40))


def test_a_captured_step_has_the_bits_of_the_cpu():
    def gradient(table, tokens):
        x = functional.layer_norm(functional.embedding(tokens, table), (32,))
        heads = functional.scaled_dot_product_attention(x, x, x, is_causal=True)
        loss = functional.cross_entropy((heads @ table.mT).flatten(0, 1), tokens.flatten())
        return torch.autograd.grad(loss, table)[0]

    table, batches = torch.randn(50, 32), torch.randint(50, (3, 4, 300))
    there, tokens = table.cuda().requires_grad_(), batches[0].cuda()
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with sb.torch.reproducible():
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            gradient(there, tokens)
        with torch.cuda.graph(graph, stream=side):
            result = gradient(there, tokens)
        for batch in batches:
            tokens.copy_(batch)
            graph.replay()
            assert sb.digest(result) == sb.digest(gradient(table.requires_grad_(), batch))


def test_integer_products():
    x = torch.arange(6).reshape(2, 3)
    with sb.torch.reproducible():
        assert (x.cuda() @ x.cuda().mT).tolist() == [[5, 14], [14, 50]]
