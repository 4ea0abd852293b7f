"""Whole models under `reproducible()`, timed beside plain PyTorch. It downloads two of them.

The others have random weights, which take as long as trained ones.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import diffusers
import torch
import torchvision
import transformers
from transformers import AutoModelForCausalLM

from bench import in_mode
from bench.results import Entry, Result
from bench.targets import Target
from bench.timing import Call

_SMOL, _GPT = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
_UNTUNED_TARGET = 0.6


class Model(NamedTuple):
    name: str
    make: Callable[[], dict[str, Call]]
    """It gives the work, and any further contestants."""
    target: float


def _pretrained(name: str) -> Any:
    return AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)


def _forward(model: Any, *args: Any, **kwargs: Any) -> dict[str, Call]:
    return {"work": torch.no_grad()(partial(model.eval(), *args, **kwargs))}


def _decoding(name: str) -> dict[str, Call]:
    prompt = torch.arange(100, 116)[None]
    options = {"max_new_tokens": 32, "min_new_tokens": 32, "do_sample": False, "pad_token_id": 0}
    return {"work": partial(_pretrained(name).generate, prompt, **options)}


def _one_token() -> dict[str, Call]:
    """The 65th, after a cache that each call cuts back."""
    model = _pretrained(_SMOL)
    with torch.no_grad():
        cache = model(torch.arange(100, 164)[None]).past_key_values
    token = torch.tensor([[7]])

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def step(forward: Any) -> None:
        forward(token, past_key_values=cache)
        cache.crop(-1)

    step(model)
    return {
        "work": partial(step, model),
        "samebits": partial(step, torch.compile(model, backend="samebits", fullgraph=True)),
        "Inductor": partial(step, torch.compile(model, fullgraph=True)),
    }


def _training_step() -> dict[str, Call]:
    model = _pretrained(_GPT).train()
    tokens = torch.randint(model.config.vocab_size, (8, 128))
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def step() -> None:
        optimiser.zero_grad()
        model(tokens, labels=tokens).loss.backward()
        optimiser.step()

    return {"work": step}


def _on_images(make: Callable[[], Any], count: int) -> dict[str, Call]:
    return _forward(make(), torch.randn(count, 3, 224, 224))


def _bert() -> dict[str, Call]:
    model = transformers.BertModel(transformers.BertConfig())
    is_real = torch.arange(128) < torch.tensor([[128], [90]])
    return _forward(model, torch.randint(9999, (2, 128)), attention_mask=is_real)


def _whisper() -> dict[str, Call]:
    model = transformers.WhisperModel(transformers.WhisperConfig())
    return _forward(model, torch.randn(1, 80, 3000), decoder_input_ids=torch.randint(9999, (1, 16)))


def _unet() -> dict[str, Call]:
    model = diffusers.UNet2DModel(block_out_channels=(32, 64, 96, 128))
    return _forward(model, torch.randn(2, 3, 64, 64), 10)


def _lstm() -> dict[str, Call]:
    return _forward(torch.nn.LSTM(256, 512, 2), torch.randn(100, 16, 256))


MODELS = [
    Model("ResNet-18, 4 images", partial(_on_images, torchvision.models.resnet18, 4), 1),
    Model("MobileNetV2, 4 images", partial(_on_images, torchvision.models.mobilenet_v2, 4), 0.8),
    Model("SmolLM2-135M, generate 32 tokens", partial(_decoding, _SMOL), 0.75),
    Model("distilgpt2, generate 32 tokens", partial(_decoding, _GPT), 0.75),
    Model("SmolLM2-135M, one token, compiled", _one_token, 1.15),
    Model("distilgpt2, a training step on 8 x 128", _training_step, 1.2),
    Model("BERT-base, 2 x 128 tokens", _bert, _UNTUNED_TARGET),
    Model(
        "ViT-B/16, one image", partial(_on_images, torchvision.models.vit_b_16, 1), _UNTUNED_TARGET
    ),
    Model("Whisper-tiny, 30 s of sound", _whisper, _UNTUNED_TARGET),
    Model("UNet, 2 x 64 x 64", _unet, _UNTUNED_TARGET),
    Model("LSTM, 2 layers of 512, 100 x 16", _lstm, _UNTUNED_TARGET),
]


def entries() -> Iterator[Entry]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return (Entry(model.name, partial(_measure, model)) for model in MODELS)


def _measure(model: Model, thread_counts: Sequence[int]) -> Iterator[Result]:
    calls = model.make()
    work, target = calls.pop("work"), Target(model.target, against="torch")
    return (in_mode.contest(model.name, work, target, n, others=calls) for n in thread_counts)
