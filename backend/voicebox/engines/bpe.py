"""A vocabulary in GPT-2's two files."""

import json
from pathlib import Path

from tokenizers import Tokenizer, models

from voicebox.engines.model_files import reading


def read_bpe(folder: Path) -> Tokenizer:
    """It knows no control tokens, so a text that spells one out stays text."""
    with reading(folder / "vocab.json") as path:
        vocabulary = json.loads(path.read_bytes())
    with reading(folder / "merges.txt") as path:
        lines = path.read_text("utf-8-sig").splitlines()
        pairs = (line.split() for line in lines if line and not line.startswith("#version"))
        return Tokenizer(models.BPE(vocabulary, [(left, right) for left, right in pairs]))
