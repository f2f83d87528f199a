"""What a fit learns from: the network's score for each transcript, beside what was recorded."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.kokoro.cloning.likeness import LOWEST_PITCH_HZ, transposed
from voicebox.engines.kokoro.cloning.spectra import HOP, Mels, align, is_loud
from voicebox.engines.kokoro.network import Kokoro, Score
from voicebox.engines.kokoro.vocoder import SAMPLE_RATE
from voicebox.errors import EngineFailed

HIGHEST_PITCH_HZ, VOICED_CONFIDENCE, MIN_VOICED_FRAMES = 600, 0.5, 20
LOWEST_OF_MEDIAN, HIGHEST_OF_MEDIAN = 0.66, 2.2
# As a share of the distance from the recording played backwards. Readers are 0.7 to 0.85 from their
# own text, up to 0.91 in loud noise, and about 1 from another, whose fit would garble every word.
MAX_DISTANCE = 0.92
# About the level of Kokoro's own speech.
LEVEL = 0.06
# In mel frames. A longer pause does not make a speaker slow.
SHORT_PAUSE = 13
SLOWEST, FASTEST = 0.8, 1.25
# A request's own speed comes on top of this, and Kokoro slurs when it is rushed.
FASTEST_SPOKEN = 1
FLATTEST, LIVELIEST = 0.9, 1.4


class Example(NamedTuple):
    """A recording and its transcript."""

    transcript: str
    passes: list[Tensor]  # Of tokens.
    mels: Tensor
    pitch: Tensor  # For each frame, bridged over unvoiced ones.
    is_voiced: Tensor

    @classmethod
    def of(cls, transcript: str, passes: list[Tensor], samples: Tensor) -> "Example":
        from swift_f0.core import FRAME_PERIOD, SwiftF0  # Presets need not wait for onnxruntime.

        samples = samples * (LEVEL / samples.std())
        mels = Mels()(samples)
        found = SwiftF0(spin=False).detect(
            samples.numpy(), SAMPLE_RATE, LOWEST_PITCH_HZ, HIGHEST_PITCH_HZ
        )
        frames = np.arange(len(mels))
        nearest = ((frames + 0.5) * HOP / SAMPLE_RATE / FRAME_PERIOD).round().astype(int)
        pitch = found.pitch_hz.take(nearest, mode="clip")
        voiced = found.confidence.take(nearest, mode="clip") >= VOICED_CONFIDENCE
        voiced &= is_loud(mels).numpy()
        if voiced.sum() < MIN_VOICED_FRAMES:
            raise EngineFailed("A sample has no voice to clone: it is whispered, or is not speech")
        # The rest is mains hum, creak or the wrong octave.
        ratios = pitch / np.quantile(pitch[voiced], 0.5, method="nearest")
        voiced &= (ratios > LOWEST_OF_MEDIAN) & (ratios < HIGHEST_OF_MEDIAN)
        bridged = np.interp(frames, frames[voiced], pitch[voiced])
        return cls(transcript, passes, mels, torch.tensor(bridged).float(), torch.tensor(voiced))

    @property
    def spoken_frames(self) -> int:
        return int(F.max_pool1d(is_loud(self.mels)[None].float(), SHORT_PAUSE, 1).sum())

    def frames_for(self, ours: Tensor) -> Tensor:
        frames, distance = align(ours, self.mels)
        if distance > MAX_DISTANCE * align(ours, self.mels.flip(0))[1]:
            raise EngineFailed(
                f"A sample does not say {self.transcript[:60]!r}, or is too noisy to follow; "
                "correct its transcript, or record it again"
            )
        return frames


def voiced_pitch(examples: Sequence[Example]) -> Tensor:
    return torch.cat([example.pitch[example.is_voiced] for example in examples])


def pitch_map_between(score: Score, examples: Sequence[Example]) -> Tensor:
    """Matches the middle and the spread, by quantiles: a creak or an octave error is an outlier."""
    quantiles = torch.tensor([0.15, 0.5, 0.85])
    ours = score.pitch[score.pitch > LOWEST_PITCH_HZ].log().quantile(quantiles)
    theirs = voiced_pitch(examples).log().quantile(quantiles)
    slope = ((theirs[2] - theirs[0]) / (ours[2] - ours[0])).clamp(FLATTEST, LIVELIEST)
    return torch.stack([slope, theirs[1] - slope * ours[1]])


def joined(scores: Sequence[Score]) -> Score:
    return Score(*map(torch.cat, zip(*scores, strict=True)))


@dataclass
class Lesson:
    """The examples, end to end. The score keeps the model's timing: the recordings are warped."""

    examples: Sequence[Example]
    lengths: list[int]  # Of each example's part of the score, in mel frames.
    pace: Tensor
    pitch_map: Tensor
    score: Score

    @classmethod
    def compose(
        cls, network: Kokoro, examples: Sequence[Example], manners: Tensor
    ) -> Generator[float, None, "Lesson"]:
        scores, paces = [], []
        for example in examples:
            passes = [(tokens, manners[len(tokens) - 3]) for tokens in example.passes]
            # The first and last tokens are silence, and so is most of a full stop.
            natural = sum(2 * network.prosody(*each, 1)[0][1:-2].sum() for each in passes)
            paces.append(min(max(int(natural) / example.spoken_frames, SLOWEST), FASTEST))
            yield 0
            scores.append(joined([network.compose(*each, paces[-1])[0] for each in passes]))
            yield 0
        score, lengths = joined(scores), [len(score.pitch) for score in scores]
        pitch_map, pace = pitch_map_between(score, examples), torch.tensor(paces).mean()
        pace = pace.clamp(max=FASTEST_SPOKEN)
        return cls(examples, lengths, pace, pitch_map, transposed(score, pitch_map))

    def matched_to(self, ours: Tensor) -> tuple[Score, Tensor]:
        """From the score's mels: it with the speaker's own melody, and their mels in its timing."""
        parts = zip(ours.split(self.lengths), self.examples, strict=True)
        matches = [(example, example.frames_for(part)) for part, example in parts]
        melody = torch.cat([example.pitch[frames] for example, frames in matches])
        pitch = torch.where(self.score.pitch > LOWEST_PITCH_HZ, melody, self.score.pitch)
        mels = torch.cat([example.mels[frames] for example, frames in matches])
        return self.score._replace(pitch=pitch), mels

    def background(self) -> Tensor:
        """For each mel frame, the noise in its recording."""
        floors = torch.stack([example.mels.quantile(0.05, dim=0) for example in self.examples])
        return floors.repeat_interleave(torch.tensor(self.lengths), dim=0)
