"""Plays a chain of effects over audio of any length, as it arrives."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np
import pedalboard

from voicebox.chains import Chain, Effect, enabled, find_kind
from voicebox.utterance import Audio, Samples

PLUGINS = {
    "chorus": pedalboard.Chorus,
    "reverb": pedalboard.Reverb,
    "delay": pedalboard.Delay,
    "compressor": pedalboard.Compressor,
    "gain": pedalboard.Gain,
    "highpass": pedalboard.HighpassFilter,
    "lowpass": pedalboard.LowpassFilter,
}
RINGING = ("chorus", "reverb", "delay")
# Of the rate. Past half of it, the filters return infinities.
HIGHEST_CUTOFF = 0.49
INAUDIBLE, LOUDEST = 10 ** (-66 / 20), 1000
# The longest echoes would ring for minutes.
MAX_TAIL_SECONDS, FADE_SECONDS = 30, 5
# Longer than the gap between a sound and its first reflection in any room.
REFLECTION_SECONDS = 0.25
STRETCH_SECONDS, LIVE_STRETCH_SECONDS = 60, 2
OVERLAP_SECONDS, LEVEL_SECONDS = 0.05, 0.02
BUFFER_SAMPLES = 8192


class Stage(Protocol):
    def __call__(self, samples: Samples, is_last: bool) -> Samples: ...


class Plugin:
    def __init__(self, name: str, params: dict[str, float], rate: int) -> None:
        self._plugin, self._rate = PLUGINS[name](**params), rate
        # It forgets its echoes whenever a block is longer than any before, up to its buffer.
        self._play(np.zeros(BUFFER_SAMPLES, np.float32))
        gap_seconds = REFLECTION_SECONDS + params.get("delay_seconds", 0) if name in RINGING else 0
        self._gap = round(gap_seconds * rate)

    def __call__(self, samples: Samples, is_last: bool) -> Samples:
        played = self._play(samples) if len(samples) else samples
        return np.concatenate([played, self._tail()]) if is_last and self._gap else played

    def _play(self, samples: Samples) -> Samples:
        played: Samples = self._plugin(samples, self._rate, BUFFER_SAMPLES, reset=False)
        return played

    def _tail(self) -> Samples:
        """For as long as it can be heard."""
        silence, longest = np.zeros(self._gap, np.float32), MAX_TAIL_SECONDS * self._rate
        parts = [self._play(silence)]
        while np.abs(parts[-1]).max() > INAUDIBLE and len(parts) * self._gap < longest:
            parts.append(self._play(silence))
        tail = np.concatenate(parts)[:longest]
        fade = np.arange(longest, longest - len(tail), -1) / (FADE_SECONDS * self._rate)
        tail *= np.minimum(fade, 1)
        return tail[: np.flatnonzero(np.abs(tail) > INAUDIBLE).max(initial=-1) + 1]


class PitchShift:
    """Fed in blocks, pedalboard's drops sound. So it gets whole stretches, joined where quiet."""

    def __init__(self, semitones: float, rate: int, stretch_seconds: float) -> None:
        self._plugin, self._rate = pedalboard.PitchShift(semitones), rate
        self._stretch, self._overlap = round(stretch_seconds * rate), round(OVERLAP_SECONDS * rate)
        self._held: Samples = np.zeros(0, np.float32)
        self._fading = self._held

    def __call__(self, samples: Samples, is_last: bool) -> Samples:
        self._held, shifted = np.concatenate([self._held, samples]), [samples[:0]]
        while len(self._held) > self._stretch:
            cut = self._quietest()
            whole = self._shift(self._held[: cut + self._overlap])
            shifted.append(whole[:cut])
            self._fading, self._held = whole[cut:], self._held[cut:]
        if is_last and len(self._held):
            shifted.append(self._shift(self._held))
        return np.concatenate(shifted)

    def _shift(self, samples: Samples) -> Samples:
        shifted, fading = self._plugin(samples, self._rate), self._fading
        rising = np.linspace(0, 1, len(fading), dtype=np.float32)
        shifted[: len(fading)] = shifted[: len(fading)] * rising + fading * (1 - rising)
        return shifted

    def _quietest(self) -> int:
        """Where the next overlap should start, in the second half of a stretch."""
        first, hop = self._stretch // 2, round(LEVEL_SECONDS * self._rate)
        energy = np.cumsum(self._held[first : self._stretch] ** 2, dtype=np.float64)
        return first + hop * int(
            (energy[self._overlap :] - energy[: -self._overlap])[::hop].argmin()
        )


class Effects:
    def __init__(self, chain: Chain, rate: int, live: bool = False) -> None:
        settings = [(effect["type"], _parameters(effect, rate)) for effect in enabled(chain)]
        stretch = LIVE_STRETCH_SECONDS if live else STRETCH_SECONDS
        self._rate = rate
        self._stages: list[Stage] = [
            Plugin(name, params, rate)
            if name in PLUGINS
            else PitchShift(params["semitones"], rate, stretch)
            for name, params in settings
            if params != {"semitones": 0}
        ]

    def add(self, audio: Audio) -> Audio:
        return self._play(audio.samples, is_last=False)

    def finish(self) -> Audio:
        return self._play(np.zeros(0, np.float32), is_last=True)

    def _play(self, samples: Samples, is_last: bool) -> Audio:
        for stage in self._stages:
            # Gains that pile up must not reach infinity, which would silence all that follows.
            samples = stage(samples, is_last).clip(-LOUDEST, LOUDEST)
        return Audio(samples, self._rate)


def with_effects(pieces: Iterable[Audio], chain: Chain) -> Iterator[Audio]:
    effects = None
    for piece in pieces:
        effects = effects or Effects(chain, piece.rate)
        yield effects.add(piece)
    if effects:
        yield effects.finish()


def _parameters(effect: Effect, rate: int) -> dict[str, float]:
    kind = find_kind(effect["type"])
    params = {name: limits.default for name, limits in kind.params.items()} | effect["params"]
    if cutoff := params.get("cutoff_frequency_hz"):
        params["cutoff_frequency_hz"] = min(cutoff, HIGHEST_CUTOFF * rate)
    return params
