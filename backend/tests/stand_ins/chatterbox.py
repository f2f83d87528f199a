"""A folder for either Chatterbox model, which the makers' package loads too."""

import json
import string
import unicodedata

import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from stand_ins.bpe import write_bpe
from stand_ins.files import write_files
from stand_ins.inputs import SENTENCES, recording, stored
from stand_ins.tensors import Inventory, on_processor, write_checkpoint
from voicebox.engines.chatterbox.languages import CANGJIE_FILE
from voicebox.engines.chatterbox.multilingual import VOCABULARY_FILE, Multilingual
from voicebox.engines.chatterbox.network import Network
from voicebox.engines.chatterbox.sizes import (
    CODES,
    LISTENING_RATE,
    RATE,
    SAMPLES_PER_TOKEN,
    S3GenSizes,
    T3Sizes,
)
from voicebox.engines.chatterbox.t3 import END, START
from voicebox.engines.chatterbox.turbo import Turbo
from voicebox.models.chatterbox import CHATTERBOX, CHATTERBOX_TURBO
from voicebox.nn.formats import FLOAT32
from voicebox.nn.mel import slaney_filters
from voicebox.utterance import Voice

MULTILINGUAL, TURBO = CHATTERBOX.model(None), CHATTERBOX_TURBO.model(None)
ENGINES = {MULTILINGUAL: Multilingual, TURBO: Turbo}
PUBLISHED_T3 = {MULTILINGUAL: T3Sizes(30, 1024, 2454), TURBO: T3Sizes(24, 1024, 50_276)}
PUBLISHED_S3GEN = S3GenSizes(6, 1280, 32, 6, 512, 12, 4, 256, 8, 512)
TINY = T3Sizes(3, 128, 1000), S3GenSizes(2, 128, 2, 2, 128, 2, 2, 16, 2, 32)
RING = 32
END_OF_TEXT = "<|endoftext|>"
# Invented, but for the way that two characters share keys and that one has two entries.
CANGJIE = ["火\tf", "车\tkq", "分\tcsh", "钟\tcsh\tx", "后\thmr", "出\tuu", "发\tv", "后\tuu"]


def sizes_of(model, published):
    return (PUBLISHED_T3[model], PUBLISHED_S3GEN) if published else TINY


def inventories(model, published):
    """By file."""
    variant, found = ENGINES[model].VARIANT, (Inventory(), Inventory(), Inventory())
    placement = on_processor()
    Network(variant, found, sizes_of(model, published), FLOAT32, placement)
    return dict(zip(variant.files, found, strict=True))


def write(model, folder, published=False, ends=True):
    """Its speech tokens are in groups that follow in a ring. It `ends` only at a full turn."""
    sizes, groups = sizes_of(model, published)[0], torch.arange(CODES + 2) % RING
    groups[START] = 0

    def adjust(name, tensor):
        tensor = _adjusted(name, tensor)
        if name == "speech_emb.weight":
            tensor[torch.arange(len(groups)), groups] += 3 * (sizes.layers * sizes.width) ** 0.5
        if name == "speech_head.weight":
            tensor[torch.arange(CODES), (groups[:CODES] - 1) % RING] += 2
            tensor[END, RING - 1] += 6 * ends
        return tensor

    for file, inventory in inventories(model, published).items():
        write_checkpoint(folder / file, inventory, torch.float32, adjust)
    (_write_bpe if model == TURBO else _write_graphemes)(folder, sizes.text_tokens)


def write_recording(path, seconds):
    """In whole tokens, to which the engine would cut it, and with a quiet start to trim."""
    whole = recording(seconds)
    samples = whole[: len(whole) // SAMPLES_PER_TOKEN * SAMPLES_PER_TOKEN]
    samples[: RATE // 2] /= 100
    return Voice(recordings=(stored(path, samples, ""),))


def _adjusted(name, tensor):
    """Towards what trained weights hold, wherever the arithmetic depends on that."""
    if name == "tokenizer._mel_filters":
        return slaney_filters(LISTENING_RATE, 400, len(tensor))
    if name == "tokenizer.window":
        return torch.hann_window(len(tensor))
    if name.endswith(("alpha", "original0")):
        tensor = 1 + tensor / (10 if tensor.dim() > 1 else 1)
        # It keeps the samples from the clamp, which would hide their errors.
        return tensor / 3 if ".convs2." in name or ".conv_post." in name else tensor
    if name.endswith("classifier.weight"):
        return tensor * 100  # Pitches on both sides of what counts as voiced.
    if name in ("speech_emb.weight", "text_emb.weight"):
        return tensor * tensor.shape[1] ** 0.5
    if name.endswith(("pos_emb.emb.weight", "wpe.weight")):
        return tensor * tensor.shape[1] ** 0.5 / 2
    if name.endswith(("q_proj.weight", "v_proj.weight", "c_attn.weight")):
        return tensor * 3  # So that single rows of the prompt matter.
    return tensor


def _write_bpe(folder, size):
    tags = [f"[{tag}]" for tag in CHATTERBOX_TURBO.sound_tags]
    first = size - len(tags)
    write_bpe(folder, first - 1)
    vocabulary = json.loads((folder / "vocab.json").read_bytes()) | {END_OF_TEXT: first - 1}
    added = {n: {"content": tag, "special": False} for n, tag in enumerate(tags, first)}
    files = {
        "vocab.json": vocabulary,
        "added_tokens.json": {tag: n for n, tag in enumerate(tags, first)},
        "tokenizer_config.json": {
            "tokenizer_class": "GPT2Tokenizer",
            "added_tokens_decoder": added,
        },
        "special_tokens_map.json": {"eos_token": END_OF_TEXT},
    }
    write_files(folder, files)


def _write_graphemes(folder, size):
    controls = ["[STOP]", "[UNK]", "[SPACE]", "[START]", "[music]"]
    controls += [f"[{language}]" for language in SENTENCES]
    controls += [f"[cj_{key}]" for key in string.ascii_lowercase + string.digits + "."]
    kana = "".join(map(chr, range(ord("ぁ"), ord("ー") + 1)))
    points = "".join(map(chr, range(0x5B0, 0x5C3)))
    text = string.printable + kana + points + "".join(SENTENCES.values()).lower()
    letters = sorted(set(unicodedata.normalize("NFKD", text)) - set(string.whitespace))
    tokens = [*controls, *(c for c in letters if not "一" <= c <= "鿿"), "th", "the"]
    assert len(tokens) <= size
    vocabulary = {token: n for n, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("t", "h"), ("th", "e")], unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(controls)
    tokenizer.save(str(folder / VOCABULARY_FILE))
    write_files(folder, {CANGJIE_FILE: CANGJIE})
