"""wav2vec 2.0, from samples at 16 kHz to a state for every 20 ms.

It runs once for a recording, so each layer's weights are read as it is reached, and then dropped.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import torch.nn.functional as F
from pydantic import BaseModel
from torch import Tensor

from voicebox.nn.encoder_layer import EncoderFamily, EncoderLayer
from voicebox.nn.norm import Norm
from voicebox.nn.vocoder_parts import StridedConv
from voicebox.nn.weights import Weights

RATE, FRAME_SECONDS = 16_000, 0.02
FAMILY = EncoderFamily(
    qkv=("attention.q_proj", "attention.k_proj", "attention.v_proj"),
    out="attention.out_proj",
    up="feed_forward.intermediate_dense",
    down="feed_forward.output_dense",
    norms=("layer_norm", "final_layer_norm"),
)
# The lengths and directions of a weight-normed layer, as torch names them now and as it once did.
PARAMETRISED = ("parametrizations.weight.original0", "parametrizations.weight.original1")
HOOKED = ("weight_g", "weight_v")


class Wav2Vec2Config(BaseModel):
    """With the defaults of transformers."""

    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    intermediate_size: int = 3072
    layer_norm_eps: float = 1e-5
    do_stable_layer_norm: bool = False
    conv_dim: tuple[int, ...] = (512,) * 7
    conv_kernel: tuple[int, ...] = (10, 3, 3, 3, 3, 2, 2)
    conv_stride: tuple[int, ...] = (5, 2, 2, 2, 2, 2, 2)
    num_conv_pos_embeddings: int = 128
    num_conv_pos_embedding_groups: int = 16
    conv_bias: Literal[False] = False
    feat_extract_norm: Literal["group"] = "group"
    feat_extract_activation: Literal["gelu"] = "gelu"
    hidden_act: Literal["gelu"] = "gelu"


def wav2vec2_states(
    weights: Weights,
    config: Wav2Vec2Config,
    samples: Tensor,
    check_cancelled: Callable[[], None],
    normed_names: tuple[str, str] = PARAMETRISED,
) -> Tensor:
    width, heads, epsilon = config.hidden_size, config.num_attention_heads, config.layer_norm_eps
    features = _features(
        weights / "feature_extractor.conv_layers", config, samples, check_cancelled
    )
    projection, encoder = weights / "feature_projection", weights / "encoder"
    features = Norm(projection / "layer_norm", config.conv_dim[-1], epsilon)(features)
    x = projection.linear(config.conv_dim[-1], {"projection": width}, bias=True)(features)
    x = x + _positions(encoder / "pos_conv_embed.conv", config, x, normed_names)
    family = replace(FAMILY, norms_first=config.do_stable_layer_norm, norm_epsilon=epsilon)
    norm = Norm(encoder / "layer_norm", width, epsilon)
    x = x if family.norms_first else norm(x)
    for n in range(config.num_hidden_layers):
        check_cancelled()
        layer = encoder / "layers" / n
        x = EncoderLayer(layer, family, width, config.intermediate_size, heads, width // heads)(x)
    return norm(x) if family.norms_first else x


def _features(
    weights: Weights, config: Wav2Vec2Config, samples: Tensor, check_cancelled: Callable[[], None]
) -> Tensor:
    x = samples[:, None]
    sizes = zip(config.conv_dim, config.conv_kernel, config.conv_stride, strict=True)
    for n, (width, taps, stride) in enumerate(sizes):
        check_cancelled()
        weight = weights.take(f"{n}.conv.weight", width, x.shape[1], taps)
        x = StridedConv(weights, weight, None, stride)(x)
        if not n:
            gain, offset = (weights.take(f"0.layer_norm.{p}", width) for p in ("weight", "bias"))
            x = F.group_norm(x.T.contiguous()[None], width, gain, offset)[0].T.contiguous()
        x = F.gelu(x)
    return x


def _positions(
    weights: Weights, config: Wav2Vec2Config, x: Tensor, normed_names: tuple[str, str]
) -> Tensor:
    width, taps = config.hidden_size, config.num_conv_pos_embeddings
    groups = config.num_conv_pos_embedding_groups
    lengths = weights.take(normed_names[0], 1, 1, taps)
    directions = weights.take(normed_names[1], width, width // groups, taps)
    weight = directions * lengths / directions.square().sum(dim=(0, 1)).sqrt()
    spread = F.conv1d(x.T, weight, weights.take("bias", width), padding=taps // 2, groups=groups)
    return F.gelu(spread.T[: len(x)])
