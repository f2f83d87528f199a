"""A small byte-level vocabulary."""

from collections import Counter
from itertools import pairwise

from tokenizers import Tokenizer, models
from tokenizers.pre_tokenizers import ByteLevel

from stand_ins.files import write_files

# The merges are learnt from this. Qwen's package needs "assistant" to be one token.
CORPUS = "assistant user the ferry leaves at dawn and a quick brown fox jumps over the lazy dog 's"


def write_bpe(folder, size):
    vocabulary, merges = _learn(size)
    lines = ["#version: 0.2", *map(" ".join, merges), ""]
    write_files(folder, {"vocab.json": vocabulary, "merges.txt": "\n".join(lines)})


def write_tokenizer(folder, size, controls, added=(), decoder=None):
    """In one file, where `write_bpe` makes GPT-2's two. The further tokens follow `size`."""
    tokenizer = Tokenizer(models.BPE(*_learn(size)))
    tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=False)
    if decoder:
        tokenizer.decoder = decoder
    tokenizer.add_special_tokens(controls)
    tokenizer.add_tokens(list(added))
    write_files(folder, {"tokenizer.json": tokenizer.to_str()})


def _learn(size):
    merges = _learn_merges()
    tokens = [*sorted(ByteLevel.alphabet()), *dict.fromkeys(a + b for a, b in merges)]
    tokens += [f"unused{n}" for n in range(len(tokens), size)]
    return {token: n for n, token in enumerate(tokens)}, merges


def _learn_merges():
    """Until each word is one token, with and without the space before it."""
    words, merges = [[*space + word] for word in CORPUS.split() for space in ("", "Ġ")], []
    while pairs := Counter(pair for word in words for pair in pairwise(word)):
        merges.append(best := pairs.most_common(1)[0][0])
        for word in words:
            while best in (neighbours := list(pairwise(word))):
                at = neighbours.index(best)
                word[at : at + 2] = ["".join(best)]
    return merges
