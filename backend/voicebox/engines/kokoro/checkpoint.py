"""The makers' tensors in this network's names and shapes, converted once and cached."""

import re
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from voicebox.engines.converted import keep_converted

# Part of the cached file's name: raise it whenever the conversion's result changes.
LAYOUT_VERSION = 1

ALBERT_LAYER = r"bert\.encoder\.albert_layer_groups\.0\.albert_layers\.0"
# Applied in order; a later rule sees the result of the earlier ones.
RENAMES = (
    (r"^bert\.embeddings\.word_embeddings\.weight", "prosody.albert.words"),
    (r"^bert\.embeddings\.position_embeddings\.weight", "prosody.albert.positions"),
    (r"^bert\.embeddings\.token_type_embeddings\.weight", "prosody.albert.segments"),
    (r"^bert\.embeddings\.LayerNorm", "prosody.albert.embedding_norm"),
    (r"^bert\.encoder\.embedding_hidden_mapping_in", "prosody.albert.widen"),
    (rf"^{ALBERT_LAYER}\.attention\.LayerNorm", "prosody.albert.attention_norm"),
    (rf"^{ALBERT_LAYER}\.attention\.dense", "prosody.albert.merge"),
    (rf"^{ALBERT_LAYER}\.attention", "prosody.albert"),
    (rf"^{ALBERT_LAYER}\.ffn_output", "prosody.albert.contract"),
    (rf"^{ALBERT_LAYER}\.ffn", "prosody.albert.expand"),
    (rf"^{ALBERT_LAYER}\.full_layer_layer_norm", "prosody.albert.output_norm"),
    (r"^bert_encoder", "prosody.albert.narrow"),
    *((rf"^predictor\.text_encoder\.lstms\.{2 * i}", f"prosody.lstms.{i}") for i in range(3)),
    *((rf"^predictor\.text_encoder\.lstms\.{2 * i + 1}", f"prosody.norms.{i}") for i in range(3)),
    (r"^predictor\.lstm", "prosody.duration_lstm"),
    (r"^predictor\.duration_proj\.linear_layer", "prosody.duration_head"),
    (r"^predictor\.shared", "prosody.frame_lstm"),
    (r"^predictor\.F0_proj", "prosody.pitch.head"),
    (r"^predictor\.F0", "prosody.pitch.blocks"),
    (r"^predictor\.N_proj", "prosody.energy.head"),
    (r"^predictor\.N", "prosody.energy.blocks"),
    (r"^text_encoder\.embedding\.weight", "encoder.embedding"),
    (r"^text_encoder\.cnn\.(\d)\.0", r"encoder.convs.\1"),
    (r"^text_encoder\.cnn\.(\d)\.1\.gamma", r"encoder.norms.\1.weight"),
    (r"^text_encoder\.cnn\.(\d)\.1\.beta", r"encoder.norms.\1.bias"),
    (r"^text_encoder", "encoder"),
    (r"^decoder\.F0_conv", "decoder.pitch_input"),
    (r"^decoder\.N_conv", "decoder.energy_input"),
    (r"^decoder\.asr_res(\.asr_res)?\.0", "decoder.summarise"),
    (r"^decoder\.encode", "decoder.first"),
    (r"^decoder\.decode", "decoder.blocks"),
    (r"^decoder\.generator", "vocoder"),
    (r"m_source\.l_linear", "source"),
    (r"conv_post", "head"),
    (r"(ups|noise_convs|noise_res)\.0", r"coarse.\1"),
    (r"(ups|noise_convs|noise_res)\.1", r"fine.\1"),
    *((rf"resblocks\.{i}", f"coarse.blocks.{i}") for i in range(3)),
    *((rf"resblocks\.{i + 3}", f"fine.blocks.{i}") for i in range(3)),
    (r"ups\.weight", "upsample.spread.weight"),
    (r"ups\.bias", "upsample.bias"),
    (r"noise_convs", "source_input"),
    (r"noise_res", "source_block"),
    (r"(convs|adain|alpha)1\.(\d)", r"dilated.\2.\1"),
    (r"(convs|adain|alpha)2\.(\d)", r"dense.\2.\1"),
    (r"(\d)\.convs\.", r"\1.conv."),
    (r"\.adain\.", ".norm."),
    (r"\.conv1x1\.", ".shortcut."),
    (r"\.pool\.", ".doubler."),
    (r"\.fc\.", "."),
)


def load_weights(onnx_file: Path, cache: Path) -> dict[str, Tensor]:
    converted = cache / f"kokoro-{LAYOUT_VERSION}.safetensors"
    with suppress(OSError, SafetensorError):
        return load_file(converted)
    from voicebox.engines.kokoro.onnx_weights import recover_weights

    weights = convert(recover_weights(onnx_file))
    keep_converted(converted, save(weights))
    return weights


def convert(published: dict[str, Tensor]) -> dict[str, Tensor]:
    weights = {_rename(name): tensor for name, tensor in published.items()}
    for name, tensor in list(weights.items()):
        if name.endswith(".alpha"):
            weights[name] = tensor.flatten()
            conv = name.removesuffix("alpha") + "conv.weight"
            weights[conv] = weights[conv] / tensor
        elif name.endswith(".spread.weight"):
            weights[name] = tensor.permute(2, 1, 0).flatten(0, 1)[..., None]
        elif name.endswith(".source_input.weight"):
            weights[name] = tensor.flatten(1)[..., None]
        elif name.endswith(".weight") and tensor.dim() == 2 and ".norm" not in name:
            weights[name] = tensor[..., None]  # Linear layers run as one-tap convolutions.
    return {name: tensor.contiguous() for name, tensor in weights.items()}


def _rename(name: str) -> str:
    for pattern, replacement in RENAMES:
        name = re.sub(pattern, replacement, name)
    return name
