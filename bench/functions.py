"""What it costs to judge attention, and to audit a model. It downloads distilgpt2."""

import resource
import time
from collections.abc import Callable
from typing import Any

import torch
import torchvision
import transformers

import samebits


def _seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _attention(q: Any, k: Any, v: Any, scale: float | None = None) -> Any:
    return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True, scale=scale)


def _judge_attention(batch: int, dtype: Any, scale: float | None = None) -> None:
    q, k, v = torch.randn(3, batch, 8, 1024, 64).to(dtype)
    result = _attention(q, k, v, scale)
    start = time.perf_counter()
    report = samebits.judge(_attention, (q, k, v), result)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        f"attention [{batch},8,1024,64], {dtype}: {report.verdict} {report.causes} in "
        f"{seconds:.1f} s, with a peak of {peak / 1024:.0f} MiB so far"
    )


def _audit(name: str, model: Any, loss: Callable[[], Any]) -> None:
    def step() -> None:
        model.zero_grad()
        loss().backward()

    plain = sorted(_seconds(step) for _ in range(3))[1]
    with samebits.torch.audit() as audit:
        audited = _seconds(step)
    print(f"{name}: {plain:.2f} s plain, {audited / plain:.1f} times that audited. {audit}")


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    torch.manual_seed(0)
    # The first verdict imports PyTorch's compiler.
    samebits.judge(torch.exp, torch.zeros(1), torch.ones(1))
    _judge_attention(1, torch.float32)
    _judge_attention(1, torch.bfloat16)
    _judge_attention(1, torch.float32, scale=0.14)
    _judge_attention(10, torch.float32)
    gpt = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    tokens = torch.randint(gpt.config.vocab_size, (2, 128))
    _audit("distilgpt2 on 2 x 128 tokens", gpt, lambda: gpt(tokens, labels=tokens).loss)
    resnet, images = torchvision.models.resnet18(), torch.randn(4, 3, 224, 224)
    _audit("ResNet-18 on 4 images", resnet, lambda: resnet(images).square().mean())
