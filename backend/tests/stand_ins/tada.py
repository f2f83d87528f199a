"""A folder for either TADA model, which the makers' package loads too."""

from dataclasses import replace

import torch

from stand_ins.bpe import write_tokenizer
from stand_ins.files import transformer, write_files
from stand_ins.luxtts import TINY_WAV2VEC2
from stand_ins.tensors import Inventory, near_one, on_processor, write_checkpoint
from voicebox.engines.checkpoint import SHARD_INDEX
from voicebox.engines.tada.codec_decoder import CodecDecoder
from voicebox.engines.tada.codec_encoder import encode_frames
from voicebox.engines.tada.config import CodecSizes, ModelConfig
from voicebox.engines.tada.listener import token_scores
from voicebox.engines.tada.speaker import Speaker
from voicebox.models.tada import aligner_for
from voicebox.nn.formats import FLOAT32
from voicebox.nn.wav2vec2 import Wav2Vec2Config
from voicebox.nn.weights import Weights

# Long enough to be heard once.
TRANSCRIPT = "A quick brown fox jumps over the lazy dog, and the ferry leaves at dawn."
CONTROLS = "begin_of_text end_of_text finetune_right_pad_id start_header_id end_header_id eot_id"
LARGE_WAV2VEC2 = {
    "model_type": "wav2vec2", "hidden_size": 1024, "num_hidden_layers": 24,
    "num_attention_heads": 16, "intermediate_size": 4096,
}  # fmt: skip
PUBLISHED_ENCODER = CodecSizes(6, 1024, 4096, 128, 8192, 64, (6, 5, 4, 4))
TINY_ENCODER = CodecSizes(2, 16, 24, 8, 1600, 2, (6, 5, 4, 4))
VECTOR_SIZE, GAP_BITS, LOW_GAP_BITS = 512, 8, 4
# The first channel of the head's steering is kept for a constant of this size.
CONSTANT = 32


def configs(model, published):
    """Of the model, the aligner, the encoder and the decoder."""
    is_large = model.size == "3B"
    shape = (28, 3072, 8192, 24, 8, 128) if is_large else (16, 2048, 8192, 32, 8, 64)
    if not published:
        shape = (3, 48 if is_large else 32, 48, 4, 2, 64)
    rope = {"rope_type": "llama3", "factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    llama = {
        **transformer(shape, 5e5),
        "model_type": "llama", "vocab_size": 128_256 if published else 512, "rms_norm_eps": 1e-5,
        "rope_scaling": rope | {"original_max_position_embeddings": 8192},
        "max_position_embeddings": 131_072, "tie_word_embeddings": True, "num_time_classes": 256,
        "head_layers": 6 if published else 2, "head_ffn_ratio": 4.0,
    }  # fmt: skip
    # Whether the real aligner has its norms first is not known, so each stand-in has one kind.
    aligner = (LARGE_WAV2VEC2 if published else TINY_WAV2VEC2) | {"do_stable_layer_norm": is_large}
    encoder = PUBLISHED_ENCODER if published else TINY_ENCODER
    decoder = replace(encoder, conv_width=1536 if published else 32, strides=(4, 4, 5, 6))
    return llama, aligner, encoder, decoder


def inventories(llama, aligner, encoder, decoder):
    found = {part: Inventory() for part in ("model", "aligner", "encoder", "decoder")}
    weights = {part: Weights(inventory, FLOAT32) for part, inventory in found.items()}
    placement = on_processor()
    Speaker(weights["model"], ModelConfig(**llama), placement)
    CodecDecoder(weights["decoder"], decoder, VECTOR_SIZE, placement)
    with torch.device("meta"):
        samples, size = torch.empty(24_000), llama["vocab_size"]
        token_scores(weights["aligner"], Wav2Vec2Config(**aligner), size, samples, [0], int)
        encode_frames(weights["encoder"], encoder, VECTOR_SIZE, samples, [0], int)
    return found


def write(model, folder, published=False):
    """Its gaps are under 16 frames. Of the aligners it has English's, and if it is 3B, German's."""
    llama, aligner, encoder, _ = sizes = configs(model, published)
    found = inventories(*sizes)
    files = {f"codec/{part}/model.safetensors": found[part] for part in ("encoder", "decoder")}
    for language in ("en", "de") if model.size == "3B" else ("en",):
        files[aligner_for(language)[0]] = found["aligner"]
    shards = [name for name in model.files if name.startswith("model") and name != SHARD_INDEX]
    tensors = [*sorted(found["model"].items()), ("_decoder.decoder_proj.bias", (encoder.width,))]
    files |= {shard: dict(tensors[n :: len(shards)]) for n, shard in enumerate(shards)}
    for file, inventory in files.items():
        write_checkpoint(folder / file, inventory, torch.bfloat16, _adjusted, {"format": "pt"})

    contents = {
        "config.json": llama,
        "wav2vec2/config.json": aligner,
        "codec/encoder/config.json": {
            "hidden_dim": encoder.width, "num_attn_layers": encoder.layers,
            "num_attn_heads": encoder.width // encoder.head_size,
            "attn_dim_feedforward": encoder.mlp_width,
        },
    }  # fmt: skip
    if len(shards) > 1:
        places = {name: shard for shard in shards for name in files[shard]}
        contents[SHARD_INDEX] = {"metadata": {}, "weight_map": places}
    write_files(folder, contents)
    controls = [f"<|{name}|>" for name in CONTROLS.split()]
    write_tokenizer(folder / "tokenizer", llama["vocab_size"] - len(controls), controls)


def _adjusted(name, tensor):
    if name.endswith(("alpha", "original0")):
        # It keeps the samples from the flat of the last tanh, which would hide their errors.
        is_damped = name.endswith(
            (
                "block.3.parametrizations.weight.original0",
                "model.6.parametrizations.weight.original0",
            )
        )
        return near_one(tensor) / (4 if is_damped else 1)
    if name.endswith("rope_freqs"):
        return tensor * tensor[0].numel() ** 0.5 / 2
    if name.startswith("prediction_head") and tensor.dim() == 2:
        return _with_short_gaps(name.removeprefix("prediction_head."), tensor)
    return tensor


def _with_short_gaps(name, tensor):
    """The slowest wave of the time is always 1. It becomes a push on the gaps' high bits."""
    if name.startswith("t_embedder"):
        tensor /= tensor.shape[1] ** 0.5  # `invent` takes it for an embedding.
    if name == "t_embedder.mlp.0.weight":
        tensor[0, tensor.shape[1] // 2 - 1] = CONSTANT
    elif name.endswith(("mlp.2.weight", "modulation.1.weight", "linear.weight")):
        tensor[:, 0] = 0
        if name.startswith(("t_embedder", "final_layer.ada")):
            tensor[0, 0] = 1
        if name == "final_layer.linear.weight":
            tensor[VECTOR_SIZE:, 0].view(2, GAP_BITS)[:, :-LOW_GAP_BITS] = -0.25
    return tensor
