from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

import torch
from torch import Tensor

from voicebox.audio.tail import without_trailing_noise
from voicebox.audio.tempo import change_tempo
from voicebox.engines.base import Context
from voicebox.engines.chatterbox.listener import Likeness
from voicebox.engines.chatterbox.network import Network, Variant
from voicebox.engines.chatterbox.sizes import (
    RATE,
    SAMPLES_PER_TOKEN,
    TOKENS_PER_SECOND,
    S3GenSizes,
    T3Sizes,
)
from voicebox.engines.chatterbox.watermark import Watermark
from voicebox.engines.checkpoint import Checkpoint
from voicebox.engines.prompt_cache import cached_prompt
from voicebox.errors import Overran
from voicebox.nn.device import Device, open_device
from voicebox.nn.formats import Format, choose_format
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness
from voicebox.text.pace import letter_costs
from voicebox.text.sentences import TAG
from voicebox.utterance import Audio, Take, Utterance, Voice

# A token is 40 ms, and ordinary speech takes under two for a character.
CAP_TOKENS, CAP_TOKENS_PER_LETTER, MAX_TOKENS = 50, 4, 1000
# Nobody says fifty letters a second, so a take that ended sooner would have lost words.
FEWEST_TOKENS, FEWEST_TOKENS_PER_LETTER = 4, 0.5
PROMPT_VERSION = 1
# Besides the weights: torch, the caches, the prepared voices and the flow's work.
WORKING_BYTES = 1500 * 2**20


@dataclass(frozen=True)
class ChatterboxVoice:
    likeness: Likeness
    memorised: Tensor  # By T3.


class ChatterboxEngine:
    VARIANT: ClassVar[Variant]

    def __init__(
        self, context: Context, device: Device | None = None, form: Format | None = None
    ) -> None:
        variant, device = self.VARIANT, device or open_device(context.device)
        form = form or choose_format(device)
        self.read = variant.reader(context.model_folder)
        self.placement = Placement(device, context.check_cancelled)
        self._identity = f"{context.cache_folder.name} {PROMPT_VERSION}"
        t3, s3gen, ve = (Checkpoint(context.model_folder / name) for name in variant.files)
        with t3, s3gen, ve:
            layers = variant.t3.FAMILY.layers
            size = form.bytes_per_weight * t3.count(f"tfmr.{layers}.")
            size += 4 * s3gen.count("flow.", "mel2wav.")
            context.require_memory(device.left_in_ram(size) + WORKING_BYTES)
            sizes = T3Sizes.of(t3, layers), S3GenSizes.of(s3gen)
            self.network = Network(variant, (t3, s3gen, ve), sizes, form, self.placement)
        self.watermark = Watermark(form.exact)
        self.description = self.placement.describe(form.name)

    def prepare(self, voice: Voice) -> ChatterboxVoice:
        listener = self.network.listener
        prompts = [cached_prompt(r, RATE, self._identity, listener.hear) for r in voice.recordings]
        likeness = listener.likeness(prompts)
        memorised = self.placement.compute(lambda: self.network.t3.memorise(likeness))
        return ChatterboxVoice(likeness, memorised)

    def speak(self, utterance: Utterance, voice: ChatterboxVoice) -> Iterator[Take]:
        return self.placement.persist(lambda: self._speak(utterance, voice))

    def tokens(
        self, utterance: Utterance, voice: ChatterboxVoice, randomness: Randomness
    ) -> Iterator[int]:
        text, fewest = self.read(utterance.text, utterance.language), fewest_tokens(utterance.text)
        return self.network.t3.tokens(voice.memorised, text, utterance.options, randomness, fewest)

    def render(self, tokens: list[int], voice: ChatterboxVoice, randomness: Randomness) -> Audio:
        closed = torch.tensor([*tokens, *self.VARIANT.closing_tokens])
        samples = self.network.s3gen(closed, voice.likeness, randomness)
        kept = len(closed) - self.VARIANT.noisy_last_tokens
        return Audio(samples[: kept * SAMPLES_PER_TOKEN].numpy(), RATE)

    @torch.inference_mode()
    def _speak(self, utterance: Utterance, voice: ChatterboxVoice) -> Iterator[Take]:
        randomness, letters = Randomness(utterance.seed), sum(letter_costs(utterance.text))
        cap = min(CAP_TOKENS + CAP_TOKENS_PER_LETTER * letters, MAX_TOKENS)
        tokens = list(islice(self.tokens(utterance, voice, randomness), cap + 1))
        if len(tokens) > cap:
            raise Overran(f"{cap / TOKENS_PER_SECOND:.0f} s")
        audio = self.render(tokens, voice, randomness)
        # A sigh or a whisper that was asked for would pass for noise.
        if not TAG.search(utterance.text):
            audio = without_trailing_noise(audio)
        if utterance.speed != 1:  # Here, as stretching would wear the watermark away.
            audio = change_tempo(Take(audio), utterance.speed).audio
        yield Take(self.watermark(audio))


def fewest_tokens(text: str) -> int:
    letters = sum(map(str.isalnum, TAG.sub("", text)))
    return max(FEWEST_TOKENS, round(FEWEST_TOKENS_PER_LETTER * letters))
