"""A tiny Qwen3 language model, laid out as each published size is."""

import torch
from safetensors.torch import save_file
from tokenizers import decoders

from stand_ins.bpe import write_tokenizer
from stand_ins.files import write_files
from stand_ins.tensors import Inventory, invent_all, on_processor
from voicebox.engines.chat.network import Config, Network
from voicebox.engines.checkpoint import SHARD_INDEX
from voicebox.nn.formats import FLOAT32
from voicebox.nn.weights import Weights

WORDS, CONTROLS = 507, ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
CONFIG = {
    "model_type": "qwen3", "vocab_size": 512, "hidden_size": 48, "intermediate_size": 96,
    "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 16,
    "rms_norm_eps": 1e-6, "rope_theta": 1_000_000, "rope_scaling": None,
    "max_position_embeddings": 8192, "tie_word_embeddings": True,
}  # fmt: skip


def write(model, folder):
    write_files(folder, {"config.json": CONFIG})
    write_tokenizer(folder, WORDS, CONTROLS, ["<think>", "</think>"], decoders.ByteLevel())
    placement, inventory = on_processor(), Inventory()
    Network(Config(**CONFIG), Weights(inventory, FLOAT32), placement)
    # With embeddings at full size, a tied model only repeats its last token.
    tensors = invent_all(inventory, torch.bfloat16, lambda n, t: t / 20 if "embed" in n else t)
    if model.size != "4B":
        tensors["lm_head.weight"] = tensors["model.embed_tokens.weight"].clone()
    shards = [name for name in model.files if name.endswith(".safetensors")]
    places = {name: shards[n % len(shards)] for n, name in enumerate(sorted(tensors))}
    for shard in shards:
        own = {name: tensor for name, tensor in tensors.items() if places[name] == shard}
        save_file(own, folder / shard, {"format": "pt"})
    if len(shards) > 1:
        write_files(folder, {SHARD_INDEX: {"metadata": {}, "weight_map": places}})
