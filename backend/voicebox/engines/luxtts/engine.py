import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
import yaml
from torch import Tensor

from voicebox.engines.base import Context
from voicebox.engines.checkpoint import Checkpoint
from voicebox.engines.config_file import read_config_file
from voicebox.engines.luxtts.config import (
    MEL_HOP,
    MEL_RATE,
    MEL_SCALE,
    MEL_WINDOW,
    RATE,
    ModelConfig,
    VocoderConfig,
)
from voicebox.engines.luxtts.excerpt import excerpt
from voicebox.engines.luxtts.flow import Flow
from voicebox.engines.luxtts.phonemes import Phonemes
from voicebox.engines.luxtts.recogniser import Recogniser
from voicebox.engines.luxtts.vocoder import Vocoder
from voicebox.engines.prompt_cache import Prompt, cached_prompt
from voicebox.nn.device import Device, open_device
from voicebox.nn.formats import Format, choose_format
from voicebox.nn.mel import htk_log_mel
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness
from voicebox.nn.weights import Weights
from voicebox.text.passages import spoken_form
from voicebox.utterance import Audio, Take, Utterance, Voice

# Every take works through the recordings again, and the model was trained on up to 30 s in all.
SECONDS_FOR_EACH, SECONDS_FOR_ALL, MAX_RECORDINGS = 6, 15, 5
LEAST_RMS = 0.1
# At its usual pace the model swallows a word or two. ZipVoice's makers advise this pace for those.
SHORT_TEXT_PACE, SHORT_TEXT_FRAMES = 0.3, round(1.5 * MEL_RATE / MEL_HOP)
FEWEST_FRAMES = 10
PROMPT_VERSION = 1
# Besides the weights: torch, eSpeak, the recogniser's work and the flow's.
WORKING_BYTES = 900 * 2**20


@dataclass(frozen=True)
class LuxVoice:
    tokens: list[int]
    mels: Tensor


class LuxEngine:
    def __init__(
        self, context: Context, device: Device | None = None, form: Format | None = None
    ) -> None:
        folder, device = context.model_folder, device or open_device(context.device)
        form, check = form or choose_format(device), context.check_cancelled
        self._config = read_config_file(folder / "config.json", ModelConfig).model
        shapes = read_config_file(folder / "vocoder/config.yaml", VocoderConfig, yaml.safe_load)
        self.phonemes = Phonemes(folder / "tokens.txt")
        on_processor = choose_format(open_device("cpu")).exact
        self.recogniser = Recogniser(folder / "wav2vec2", on_processor, check)
        self.placement = placement = Placement(device, check)
        self._identity = f"{context.cache_folder.name} {PROMPT_VERSION}"
        with (
            Checkpoint(folder / "model.pt", within="model") as model,
            Checkpoint(folder / "vocoder/vocos.bin") as vocoder,
        ):
            size = 4 * (model.count("") + vocoder.count(""))
            context.require_memory(device.left_in_ram(size) + WORKING_BYTES)
            weights = Weights(model, form.for_flows)
            self.flow = Flow(weights, self._config, self.phonemes.count, placement)
            self.vocoder = Vocoder(Weights(vocoder, form.exact), shapes, placement)
        self.description = placement.describe(form.for_flows.name)

    def prepare(self, voice: Voice) -> LuxVoice:
        recordings, prompts = voice.recordings[:MAX_RECORDINGS], []
        seconds = min(SECONDS_FOR_EACH, SECONDS_FOR_ALL / len(recordings))
        for recording in recordings:
            words = spoken_form(recording.transcript, "en").split()
            identity = f"{self._identity} {seconds} {words}"
            hear = partial(self.hear, words, seconds)
            prompts.append(cached_prompt(recording, MEL_RATE, identity, hear))
        tokens, mels = (torch.cat([p[field] for p in prompts]) for field in ("tokens", "mels"))
        return LuxVoice(tokens.tolist(), mels)

    @torch.inference_mode()
    def hear(self, words: list[str], seconds: float, samples: Tensor) -> Prompt:
        if len(samples) > seconds * MEL_RATE:
            frames = self.recogniser.word_frames(samples, words)
            samples, words = excerpt(samples, words, frames, seconds)
        # A take is as loud as its recording, and is not scaled back down as the makers' is.
        samples = samples * max(1, LEAST_RMS / float(samples.square().mean().sqrt()))
        mels = htk_log_mel(samples, MEL_RATE, MEL_WINDOW, MEL_HOP, self._config.feat_dim)
        return {
            "tokens": torch.tensor(self.phonemes(" ".join(words)), dtype=torch.int64),
            "mels": (MEL_SCALE * mels.T[: (len(samples) + MEL_HOP // 2) // MEL_HOP]).contiguous(),
        }

    def speak(self, utterance: Utterance, voice: LuxVoice) -> Iterator[Take]:
        return self.placement.persist(lambda: self._speak(utterance, voice))

    @torch.inference_mode()
    def _speak(self, utterance: Utterance, voice: LuxVoice) -> Iterator[Take]:
        text = self.phonemes(utterance.text)
        usual = len(voice.mels) / len(voice.tokens) * len(text)
        ample = max(usual, min(usual / SHORT_TEXT_PACE, SHORT_TEXT_FRAMES), FEWEST_FRAMES)
        tokens = [*voice.tokens, *text, self.phonemes.pad]
        frames = math.ceil(ample / utterance.speed)
        mels = self.flow(tokens, voice.mels, frames, Randomness(utterance.seed))
        yield Take(Audio(self.vocoder(mels / MEL_SCALE).numpy(), RATE))


ENGINE = LuxEngine
