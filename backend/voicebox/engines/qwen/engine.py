from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.base import Context
from voicebox.engines.checkpoint import Checkpoint
from voicebox.engines.prompt_cache import cached_prompt
from voicebox.engines.qwen.config import read_config
from voicebox.engines.qwen.network import Network
from voicebox.engines.qwen.prompt import Likeness, Prompt, Prompter
from voicebox.engines.qwen.vocoder import Past
from voicebox.errors import EngineFailed, Overran
from voicebox.nn.device import Device, open_device
from voicebox.nn.formats import Format, choose_format
from voicebox.nn.placement import Placement
from voicebox.utterance import Audio, Take, Utterance, Voice

# Twice what is known to have cut slow speech short. A frame is 80 ms.
CAP_FRAMES, CAP_FRAMES_PER_TOKEN = 50, 12
# Few at first for the listener's sake, then more for the vocoder's.
OPENING_BATCHES, BATCH_FRAMES = (2, 2, 4, 4), 8
# After a recording that ends abruptly, the model says its last sound again.
PAUSE_SECONDS = 0.5
# The talker reads these frames again for every chunk. It is one sample of the greatest length.
MAX_LIKENESS_FRAMES = 400
PROMPT_VERSION = 1
# Besides the weights: torch, the tokenizer, the caches and the cloning encoders' work.
WORKING_BYTES = 1200 * 2**20


@dataclass(frozen=True)
class QwenVoice:
    speaker: str | Likeness | None
    description: str = ""
    past: Past | None = None  # The vocoder's, after the likeness.


class QwenEngine:
    def __init__(
        self, context: Context, device: Device | None = None, form: Format | None = None
    ) -> None:
        folder, device = context.model_folder, device or open_device(context.device)
        form = form or choose_format(device)
        self.config = read_config(folder)
        self.rate = self.config.codec.output_sample_rate
        self.prompter = Prompter(folder, self.config.model)
        self.placement = Placement(device, context.check_cancelled)
        self._identity = f"{context.cache_folder.name} {PROMPT_VERSION}"
        with (
            Checkpoint(folder / "model.safetensors") as model,
            Checkpoint(folder / "speech_tokenizer/model.safetensors") as codec,
        ):
            size = form.bytes_per_weight * model.count(".layers.", "head", "projection")
            size += 2 * model.count("codec_embedding") + 4 * codec.count("")
            context.require_memory(device.left_in_ram(size) + WORKING_BYTES)
            self.network = Network(self.config, model, codec, form, self.placement)
        self.description = self.placement.describe(form.name)

    def prepare(self, voice: Voice) -> QwenVoice:
        kind = "base" if voice.recordings else "custom_voice" if voice.preset else "voice_design"
        if (found := self.config.model.tts_model_type) != kind:
            raise EngineFailed(f"The model's folder holds a {found} model, not a {kind} one")
        if not voice.recordings:
            return QwenVoice(voice.preset, (voice.description or "").strip())
        likeness, put = self._likeness(voice), self.placement.device.put
        past = self.placement.compute(lambda: self.network.vocoder.hear(put(likeness.frames)))
        return QwenVoice(likeness, past=past)

    def prompt(self, utterance: Utterance, voice: QwenVoice) -> Prompt:
        parts = (voice.description, (utterance.instruct or "").strip())
        instruction = "\n".join(filter(None, parts))
        return self.prompter.prompt(utterance.text, utterance.language, voice.speaker, instruction)

    def speak(self, utterance: Utterance, voice: QwenVoice) -> Iterator[Take]:
        return self.placement.persist(lambda: self._speak(utterance, voice))

    @torch.inference_mode()
    def render(self, frames: Iterator[Tensor], voice: QwenVoice) -> Iterator[Take]:
        vocoder = self.network.vocoder
        past = vocoder.resume(voice.past)
        for size in chain(OPENING_BATCHES, repeat(BATCH_FRAMES)):
            if not (batch := list(islice(frames, size))):
                return
            yield Take(Audio(vocoder.decode(torch.stack(batch), past).cpu().numpy(), self.rate))

    @torch.inference_mode()
    def encode(self, samples: Tensor) -> dict[str, Tensor]:
        assert self.network.encoders
        mimi, speaker_encoder = self.network.encoders
        samples = F.pad(samples, (0, round(PAUSE_SECONDS * self.rate)))
        return {"frames": mimi(samples), "speaker": speaker_encoder(samples).contiguous()}

    def _speak(self, utterance: Utterance, voice: QwenVoice) -> Iterator[Take]:
        cap = CAP_FRAMES + CAP_FRAMES_PER_TOKEN * len(self.prompter.tokens(utterance.text))
        frames = self.network.talker.frames(self.prompt(utterance, voice), utterance.seed)
        yield from self.render(islice(frames, cap), voice)
        with torch.inference_mode():
            if next(frames, None) is not None:
                raise Overran(f"{cap * self.network.vocoder.samples_per_frame / self.rate:.0f} s")

    def _likeness(self, voice: Voice) -> Likeness:
        """Every recording shapes the speaker's vector. As many whole ones as fit are continued."""
        prompts = [
            cached_prompt(r, self.rate, self._identity, self.encode) for r in voice.recordings
        ]
        frames, words = [prompts[0]["frames"]], [voice.recordings[0].transcript]
        for recording, prompt in zip(voice.recordings[1:], prompts[1:], strict=True):
            if sum(map(len, frames)) + len(prompt["frames"]) <= MAX_LIKENESS_FRAMES:
                frames.append(prompt["frames"])
                words.append(recording.transcript)
        speaker = torch.stack([prompt["speaker"] for prompt in prompts]).mean(dim=0)
        return Likeness(speaker, " ".join(" ".join(words).split()), torch.cat(frames))


ENGINE = QwenEngine
