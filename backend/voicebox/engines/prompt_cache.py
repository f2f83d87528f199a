"""What a model derives from a recording, kept beside it. The library deletes the two together."""

import hashlib
from collections.abc import Callable, Sequence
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
    content = read_sample(recording)
    digest = hashlib.sha256(model.encode() + content).hexdigest()[:32]
    path = Path(recording.path).with_suffix(PROMPT_SUFFIX + digest)
    if (prompt := read_kept(path)) is None:
        keep(path, prompt := compute(samples_of(content, rate)), [recording])
    return prompt


def read_sample(recording: Recording) -> bytes:
    try:
        return Path(recording.path).read_bytes()
    except FileNotFoundError:
        raise EngineFailed(SAMPLE_DELETED) from None


def samples_of(content: bytes, rate: int) -> Tensor:
    return torch.tensor(decode(BytesIO(content), rate, MAX_DECODED_SECONDS).samples)


def read_kept(path: Path) -> Prompt | None:
    with suppress(OSError, SafetensorError):
        return safetensors.torch.load(path.read_bytes())
    return None


def keep(path: Path, prompt: Prompt, sources: Sequence[Recording]) -> None:
    """Unless one of its sources is deleted meanwhile."""

    def are_there() -> bool:
        return all(Path(recording.path).exists() for recording in sources)

    with suppress(OSError):  # A full disk costs only time.
        if are_there():
            write_atomically(path, safetensors.torch.save(prompt))
        if not are_there():
            path.unlink()
