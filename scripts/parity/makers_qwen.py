"""The makers' `qwen-tts` package, behind the few calls that the checks and the benchmark need."""

import contextlib
import io
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import torch
from makers import watch
from torch import Tensor

from voicebox.engines.qwen.prompt import LANGUAGE_NAMES


@dataclass(frozen=True)
class Case:
    text: str
    language: str = "en"
    preset: str | None = None
    instruct: str | None = None
    transcript: str | None = None  # Of the recording to clone.
    seed: int = 1


@dataclass(frozen=True)
class Said:
    opening: Tensor
    trailing: Tensor
    frames: Tensor
    samples: Tensor


class MakersQwen:
    def __init__(self, folder: Path) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        # Only their other codec, which no published model uses, needs these.
        for name in ("sox", "torchaudio", "torchaudio.compliance", "torchaudio.compliance.kaldi"):
            sys.modules[name] = MagicMock(__spec__=MagicMock())
        with contextlib.redirect_stdout(io.StringIO()):
            from qwen_tts import Qwen3TTSModel
        self.wrapper = Qwen3TTSModel.from_pretrained(str(folder), dtype=torch.float32)
        # From a folder they swap in Mistral's splitter. By the hub's name, as users load it, not.
        tokenizer = transformers.Qwen2TokenizerFast.from_pretrained(folder)
        self.wrapper.processor.tokenizer = self.tokenizer = tokenizer
        self.model = self.wrapper.model
        self.codec = self.model.speech_tokenizer.model

    def likeness(self, samples: Tensor, transcript: str) -> Any:
        return self.wrapper.create_voice_clone_prompt((samples.numpy(), 24_000), transcript)

    def speak(self, case: Case, likeness: Any, max_frames: int) -> Tensor:
        torch.manual_seed(case.seed)
        common = {
            "text": case.text,
            "language": LANGUAGE_NAMES[case.language],
            "max_new_tokens": max_frames + 1,
        }
        if likeness:
            clips, _ = self.wrapper.generate_voice_clone(voice_clone_prompt=likeness, **common)
        elif case.preset:
            voice = {"speaker": case.preset, "instruct": case.instruct}
            clips, _ = self.wrapper.generate_custom_voice(**voice, **common)
        else:
            clips, _ = self.wrapper.generate_voice_design(instruct=case.instruct, **common)
        return torch.from_numpy(clips[0])

    def observe(self, case: Case, likeness: Any, max_frames: int) -> Said:
        """`speak`, with what passed between its stages."""
        seen: dict[str, Any] = {}
        with (
            watch(self.model, "generate", seen, "model"),
            watch(self.model.talker, "generate", seen, "talker"),
        ):
            samples = self.speak(case, likeness, max_frames)
        (inputs, _), (_, (codes, _)) = seen["talker"], seen["model"]
        trailing = torch.cat([inputs["trailing_text_hidden"][0], inputs["tts_pad_embed"][0]])
        return Said(inputs["inputs_embeds"][0], trailing, codes[0], samples)
