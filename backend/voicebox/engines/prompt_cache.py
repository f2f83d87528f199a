"""What a model derives from a recording, kept beside it. The library deletes the two together."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from voicebox.audio.decode import decode
from voicebox.audio.reference import MAX_DECODED_SECONDS
from voicebox.errors import SAMPLE_DELETED, EngineFailed
from voicebox.files import write_atomically
from voicebox.utterance import PROMPT_SUFFIX, Recording

Prompt = dict[str, Tensor]


def cached_prompt(
    recording: Recording, rate: int, model: str, compute: Callable[[Tensor], Prompt]
) -> Prompt:
    """`model` must change whenever `compute` would give something else."""
    sample = Path(recording.path)
    try:
        content = sample.read_bytes()
    except FileNotFoundError:
        raise EngineFailed(SAMPLE_DELETED) from None
    digest = hashlib.sha256(model.encode() + content).hexdigest()[:32]
    path = sample.with_suffix(PROMPT_SUFFIX + digest)
    with suppress(OSError, SafetensorError):
        return safetensors.torch.load(path.read_bytes())
    prompt = compute(torch.tensor(decode(BytesIO(content), rate, MAX_DECODED_SECONDS).samples))
    with suppress(OSError):  # A full disk costs only time.
        if sample.exists():
            write_atomically(path, safetensors.torch.save(prompt))
        if not sample.exists():
            path.unlink()
    return prompt
