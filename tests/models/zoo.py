"""Tiny models of many kinds, each built from its configuration and with a loss to train on.

As a script: zoo.py DEVICE [NAME...] prints the hash of each model after one step.
"""

import hashlib
import sys

import diffusers
import timm
import torch
import torchvision.models as vision
import transformers as hf
from torch import nn
from torch.nn import functional as F

import samebits as sb

MODELS = {}
TEXT = {
    "vocab_size": 64,
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
DECODER = TEXT | {"num_key_value_heads": 1, "head_dim": 8}
SEQ2SEQ = {"d_model": 16, "decoder_start_token_id": 1} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
}
TOKENS = {name: TEXT[name] for name in TEXT if "token" in name or name == "vocab_size"}
PICTURES = {name: TEXT[name] for name in TEXT if name not in TOKENS} | {
    "image_size": 16,
    "patch_size": 8,
}


def tokens(length=9):
    return torch.randint(3, 64, (2, length))


def images(size=32):
    return torch.randn(2, 3, size, size)


def model(function):
    MODELS[function.__name__] = function
    return function


def from_config(name, auto, inputs, **settings):
    def build():
        net = auto.from_config(hf.AutoConfig.for_model(name, **settings))
        return net, lambda: net(**inputs()).loss

    MODELS[name] = build


def own_labels():
    ids = tokens()
    return {"input_ids": ids, "labels": ids}


def classifier(name, build, size=32):
    def with_loss():
        net = build()
        return net, lambda: F.cross_entropy(net(images(size)), torch.tensor([0, 2]))

    MODELS[name] = with_loss


EXPERTS = {"num_experts_per_tok": 2, "output_router_logits": True}
for _name, _settings in {
    "llama": DECODER,
    "gemma2": DECODER | {"sliding_window": 4},
    "qwen3": DECODER,
    "mixtral": DECODER | EXPERTS | {"num_local_experts": 4},
    "qwen3_moe": DECODER | EXPERTS | {"num_experts": 4, "moe_intermediate_size": 16},
    "gpt_neox": TEXT,
    "gpt2": TOKENS | {"n_embd": 16, "n_layer": 1, "n_head": 2},
    "bloom": TOKENS | {"hidden_size": 16, "n_layer": 1, "n_head": 2},
    "mamba": TOKENS | {"hidden_size": 16, "num_hidden_layers": 1, "state_size": 4},
}.items():
    from_config(_name, hf.AutoModelForCausalLM, own_labels, **_settings)
for _name, _settings in {"bert": TEXT, "deberta-v2": TEXT | {"relative_attention": True}}.items():
    from_config(_name, hf.AutoModelForMaskedLM, own_labels, **_settings)
from_config("bart", hf.AutoModelForSeq2SeqLM, own_labels, **TOKENS, **SEQ2SEQ)
from_config(
    "t5",
    hf.AutoModelForSeq2SeqLM,
    own_labels,
    **TOKENS,
    **{"d_model": 16, "d_ff": 32, "d_kv": 8, "num_layers": 1, "decoder_start_token_id": 0},
)
from_config(
    "whisper",
    hf.AutoModelForSpeechSeq2Seq,
    lambda: {"input_features": torch.randn(2, 8, 20), "labels": tokens()},
    **TOKENS | SEQ2SEQ | {"num_mel_bins": 8, "max_source_positions": 10},
)
from_config(
    "wav2vec2",
    hf.AutoModelForCTC,
    lambda: {"input_values": torch.randn(2, 400), "labels": tokens(4)},
    **TEXT,
    **{"conv_dim": (8, 8), "conv_stride": (5, 2), "conv_kernel": (10, 3), "mask_time_prob": 0},
    **{"num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2, "layerdrop": 0},
)
for _name in ("vit", "dinov2"):
    from_config(
        _name,
        hf.AutoModelForImageClassification,
        lambda: {"pixel_values": images(16), "labels": torch.tensor([0, 1])},
        **PICTURES,
    )
from_config(
    "segformer",
    hf.AutoModelForSemanticSegmentation,
    lambda: {"pixel_values": images(), "labels": torch.randint(2, (2, 32, 32))},
    **{"hidden_sizes": [8] * 4, "depths": [1] * 4, "num_attention_heads": [1] * 4},
    decoder_hidden_size=8,
)

for _name, _settings in {
    "test_efficientnet": {},
    "test_convnext": {},
    "test_nfnet": {},
    "test_mambaout": {},
    "test_byobnet": {},
    "mobilenetv3_small_050": {},
    "mixer_s32_224": {"img_size": 32},
}.items():
    classifier(_name, lambda n=_name, s=_settings: timm.create_model(n, num_classes=3, **s))
classifier("shufflenet", lambda: vision.shufflenet_v2_x0_5(num_classes=3))
classifier("squeezenet", lambda: vision.squeezenet1_1(num_classes=3))
classifier("densenet", lambda: vision.DenseNet(4, (1, 1), 8, num_classes=3))
classifier("swin", lambda: vision.SwinTransformer([4, 4], 8, [2], [2], [4, 4], num_classes=3))


@model
def video_resnet():
    parts = vision.video.resnet
    net = nn.Sequential(
        parts.BasicStem(), nn.MaxPool3d(2), parts.Conv2Plus1D(64, 4, 4), nn.AdaptiveAvgPool3d(2)
    )
    return net, lambda: F.smooth_l1_loss(
        net(torch.randn(2, 3, 4, 16, 16)), torch.ones(2, 4, 2, 2, 2)
    )


@model
def conditional_unet():
    net = diffusers.UNet2DConditionModel(
        block_out_channels=(8, 16),
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
        layers_per_block=1,
        norm_num_groups=4,
        cross_attention_dim=8,
        attention_head_dim=2,
    )

    def loss():
        latents, noise = torch.randn(2, 2, 4, 8, 8)
        times = torch.randint(1000, (2,))
        noisy = diffusers.DDPMScheduler().add_noise(latents, noise, times)
        return F.mse_loss(net(noisy, times, torch.randn(2, 3, 8)).sample, noise)

    return net, loss


@model
def autoencoder():
    net = diffusers.AutoencoderKL(block_out_channels=(8,), norm_num_groups=4)

    def loss():
        x = images(8)
        posterior = net.encode(x).latent_dist
        return F.l1_loss(net.decode(posterior.sample()).sample, x) + posterior.kl().mean()

    return net, loss


@model
def diffusion_transformer():
    net = diffusers.DiTTransformer2DModel(2, 8, num_layers=1, sample_size=4, norm_num_groups=4)
    return net, lambda: net(torch.randn(2, 4, 4, 4), *torch.randint(1000, (2, 2))).sample.var()


@model
def lstm_recogniser():
    net = nn.LSTM(5, 4, 2, bidirectional=True, dropout=0.1)

    def loss():
        packed = nn.utils.rnn.pack_padded_sequence(torch.randn(9, 2, 5), [9, 6])
        logs = nn.utils.rnn.pad_packed_sequence(net(packed)[0])[0].log_softmax(-1)
        return F.ctc_loss(logs, torch.randint(1, 8, (2, 3)), [9, 6], [3, 2])

    return net, loss


@model
def spectral_discriminator():
    wrap = nn.utils.parametrizations
    net = nn.Sequential(
        wrap.spectral_norm(nn.Conv2d(3, 4, 3, padding=1, padding_mode="reflect")),
        nn.PReLU(4),
        nn.Upsample(scale_factor=1.5, mode="bicubic"),
        wrap.weight_norm(nn.Conv2d(4, 2, 3)),
        nn.Softplus(),
    )

    def loss():
        x = images(6).requires_grad_()
        score = net(x)
        (slope,) = torch.autograd.grad(score.sum(), x, create_graph=True)
        return F.binary_cross_entropy_with_logits(score, torch.ones_like(score)) + slope.norm()

    return net, loss


@model
def spatial_transformer():
    net = nn.Sequential(nn.Flatten(), nn.Linear(108, 6), nn.ELU(), nn.Unflatten(1, (2, 3)))

    def loss():
        x = images(6)
        warped = F.grid_sample(x, F.affine_grid(net(x), x.shape, False), align_corners=False)
        return F.huber_loss(warped, x)

    return net, loss


@model
def recommender():
    net = nn.EmbeddingBag(64, 4, mode="max")
    return net, lambda: -F.logsigmoid(torch.cdist(net(tokens()), net(tokens()))).mean()


@model
def graph_network():
    net = nn.GRUCell(4, 4)

    def loss():
        x, (sources, targets) = torch.randn(64, 4), tokens(200)
        heard = x.index_reduce(0, targets, net(x)[sources], "amax", include_self=False)
        means = x.scatter_reduce(0, targets[:, None].expand(-1, 4), heard[sources], "mean")
        return F.kl_div(means.log_softmax(1), x.softmax(1), reduction="batchmean")

    return net, loss


@model
def gaussian_process():
    net = nn.Linear(3, 4)
    nn.init.orthogonal_(net.weight)

    def loss():
        kernel = torch.cdist(*[net(torch.randn(6, 3))] * 2).square().neg().exp() + torch.eye(6)
        prior = torch.distributions.MultivariateNormal(torch.zeros(6), kernel)
        return kernel.logdet() - prior.log_prob(torch.randn(6)) + kernel.inverse().trace()

    return net, loss


@model
def stochastic_policy():
    net = nn.Sequential(nn.Linear(3, 4), nn.Mish(), nn.Softplus())

    def loss():
        own = net(torch.randn(5, 3))
        beta = torch.distributions.Beta(own, own.flip(1))
        counts = torch.distributions.Poisson(torch.distributions.Gamma(own, 0.1).rsample())
        return (
            beta.rsample().mean() + beta.entropy().mean() - counts.log_prob(counts.sample()).mean()
        )

    return net, loss


@model
def vocoder():
    net = nn.Sequential(nn.ConvTranspose1d(2, 2, 8, 4), nn.GLU(1), nn.Hardswish())

    def loss():
        wave, window = net(torch.randn(2, 2, 40))[:, 0], torch.hann_window(32)
        spectrum = torch.stft(wave, 32, window=window, return_complex=True)
        return (spectrum.abs() + 1e-3).log10().mean()

    return net, loss


def hash_after_a_step(name, device, backend=None):
    with sb.torch.reproducible(device=device):
        torch.manual_seed(0)
        net, loss = MODELS[name]()
        optimiser = torch.optim.AdamW(net.train().parameters())
        value = (torch.compile(loss, backend=backend) if backend else loss)()
        value.backward()
        optimiser.step()
    grads = [x.grad for x in net.parameters() if x.grad is not None]
    assert (
        value.isfinite() and any(x.any() for x in grads) and all(x.isfinite().all() for x in grads)
    )
    digests = [sb.digest(x.detach()) for x in (value, *grads, *net.state_dict().values())]
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


if __name__ == "__main__":
    # The place is a device, or "compiled" for our back end on the CPU.
    place = ("cpu", "samebits") if sys.argv[1] == "compiled" else (sys.argv[1],)
    for each in sys.argv[2:] or MODELS:
        torch.compiler.reset()
        print(each, hash_after_a_step(each, *place), flush=True)
