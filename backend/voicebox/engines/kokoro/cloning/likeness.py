"""A cloned voice, and how it steers the network."""

from typing import NamedTuple

import torch
from torch import Tensor

from voicebox.engines.kokoro.cloning.spectra import Mels
from voicebox.engines.kokoro.network import Kokoro, Score
from voicebox.engines.kokoro.styled import Modulation, Style

# The model glides through lower values on its way to an unvoiced sound.
LOWEST_PITCH_HZ = 55


class Likeness(NamedTuple):
    styles: Tensor  # The blend of stock voices that it began as, which still gives the rhythm.
    pace: Tensor
    pitch_map: Tensor  # The slope and intercept that take the blend's log pitch to this voice's.
    # For every channel of `timbre_norms`, in place of statistics and style alike.
    scales: Tensor
    shifts: Tensor
    tone: Tensor


def timbre_norms(network: Kokoro) -> dict[str, Modulation]:
    return {
        name: module
        for name, module in network.named_modules()
        if isinstance(module, Modulation) and not name.startswith("prosody")
    }


def channels_of(norm: Modulation) -> int:
    return norm.out_features // 2


def fixed_timbre(network: Kokoro, scales: Tensor, shifts: Tensor) -> Style:
    """With no statistics over time, a moment sounds the same in an excerpt as in its sentence."""
    norms = timbre_norms(network).values()
    sizes = [channels_of(norm) for norm in norms]
    parts = zip(scales.split(sizes), shifts.split(sizes), strict=True)
    by_norm = dict(zip(norms, parts, strict=True))
    return lambda norm, x: by_norm[norm]


def perform_as(likeness: Likeness, network: Kokoro, score: Score, noise: torch.Generator) -> Tensor:
    timbre = fixed_timbre(network, likeness.scales, likeness.shifts)
    samples = network.perform(transposed(score, likeness.pitch_map), timbre, noise)
    return Mels().equalise(samples, likeness.tone)


def transposed(score: Score, pitch_map: Tensor) -> Score:
    slope, intercept = pitch_map
    logs = score.pitch.clamp(min=LOWEST_PITCH_HZ).log()
    return score._replace(pitch=score.pitch * torch.exp((slope - 1) * logs + intercept))
