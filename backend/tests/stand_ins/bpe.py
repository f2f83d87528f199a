"""A small vocabulary in GPT-2's two files."""

import json
from collections import Counter
from itertools import pairwise

from tokenizers.pre_tokenizers import ByteLevel

# The merges are learnt from this. Qwen's package needs "assistant" to be one token.
CORPUS = "assistant user the ferry leaves at dawn and a quick brown fox jumps over the lazy dog 's"


def write_bpe(folder, size):
    merges = _learn_merges()
    tokens = [*sorted(ByteLevel.alphabet()), *dict.fromkeys(a + b for a, b in merges)]
    tokens += [f"unused{n}" for n in range(len(tokens), size)]
    (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    lines = ["#version: 0.2", *map(" ".join, merges), ""]
    (folder / "merges.txt").write_text("\n".join(lines), "utf-8")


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
