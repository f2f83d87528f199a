"""The transformers that `Decoder` can be, as data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class Family:
    """What its checkpoints call each part, and how it differs from Llama."""

    layers: str = "layers"
    norms: tuple[str, str] = ("input_layernorm", "post_attention_layernorm")
    final_norm: str | None = "norm"
    qkv: tuple[str, ...] = ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
    out: str = "self_attn.o_proj"
    up: tuple[str, ...] = ("mlp.gate_proj", "mlp.up_proj")  # With two, the first is a gate.
    down: str = "mlp.down_proj"
    head_norms: tuple[str, ...] = ()  # Of queries and of keys.
    branch_scales: tuple[str, ...] = ()  # Of attention and of the MLP.
    activation: Callable[[Tensor], Tensor] = F.silu
    centred_norms: bool = False  # LayerNorm, not RMSNorm.
    biases: bool = False
    transposed: bool = False


LLAMA = Family()
QWEN3 = Family(head_norms=("self_attn.q_norm", "self_attn.k_norm"))
GPT2 = Family(
    layers="h",
    norms=("ln_1", "ln_2"),
    final_norm="ln_f",
    qkv=("attn.c_attn",),
    out="attn.c_proj",
    up=("mlp.c_fc",),
    down="mlp.c_proj",
    activation=partial(F.gelu, approximate="tanh"),
    centred_norms=True,
    biases=True,
    transposed=True,
)
SCALED_LLAMA = Family(branch_scales=("self_attn_layer_scale", "mlp_layer_scale"))
MIMI = replace(
    SCALED_LLAMA,
    final_norm=None,
    up=("mlp.fc1",),
    down="mlp.fc2",
    activation=F.gelu,
    centred_norms=True,
)


@dataclass(frozen=True)
class RopeStretch:
    """Llama 3 slows the rotations that turn only a few times in its original context."""

    factor: float
    context: int = 8192
    slowed_below_turns: float = 1
    kept_above_turns: float = 4


@dataclass(frozen=True)
class Architecture:
    family: Family
    layers: int
    width: int
    mlp_width: int
    heads: int
    kv_heads: int
    head_size: int
    norm_epsilon: float
    rope_theta: float = 0  # With none, the caller adds positions to the input.
    window: int = 0  # How many positions a row sees, with its own. 0 is all before it.
    rope_stretch: RopeStretch | None = None
