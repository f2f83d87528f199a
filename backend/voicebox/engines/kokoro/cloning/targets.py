"""How each moment of a lesson should sound, and how far an attempt is from that."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.kokoro.cloning.lesson import Lesson
from voicebox.engines.kokoro.cloning.spectra import BANDS, is_loud, recorded_bands, tone_between

# Of power. A logarithm would spend the fit on what is too faint to hear.
COMPRESSION = 0.15
STOCK_WEIGHT, AVERAGE_WEIGHT, CONTRAST_WEIGHT = 0.3, 0.5, 1.5
HARMONIC_BANDS = 7
RECENT_ATTEMPTS = 50


class Targets:
    """In pauses and above a recording's bandwidth, the stock voice is the target: it is clean."""

    def __init__(self, lesson: Lesson, stock: Tensor) -> None:
        self._lesson, self._stock, self.is_loud = lesson, stock, is_loud(stock)
        self.score, self._theirs = lesson.matched_to(stock)
        loud_pair = stock[self.is_loud], self._theirs[self.is_loud]
        self._bands = recorded_bands(*loud_pair)
        self._is_recorded = self.is_loud[:, None] & (torch.arange(BANDS) < self._bands)
        self._background = lesson.background() * self._is_recorded
        self._gains = tone_between(*loud_pair, self._bands).exp()
        # Keeping the attempts saves reading the lesson again to realign it, or to set the tone.
        self._latest = stock.clone()
        self._attempted: list[slice] = []

    def loss(self, mels: Tensor, start: int) -> Tensor:
        rows = slice(start, start + len(mels))
        self._latest[rows] = mels.detach()
        self._attempted.append(rows)
        is_recorded = self._is_recorded[rows]
        # With the recording's noise added to ours, the network has no reason to make any.
        ours = (mels * self._gains + self._background[rows]) ** COMPRESSION
        wanted = torch.where(is_recorded, self._theirs[rows], self._stock[rows] * self._gains)
        wanted = wanted**COMPRESSION
        error = ours - wanted
        loss = (error.abs() * torch.where(is_recorded, 1, STOCK_WEIGHT)).mean()
        loss += AVERAGE_WEIGHT * (error * is_recorded).mean(dim=0).abs().mean()
        if (loud := self.is_loud[rows]).sum() > 1:
            contrasts = [_contrast(each[loud, : self._bands]) for each in (ours, wanted)]
            loss += CONTRAST_WEIGHT * (contrasts[0] - contrasts[1]).abs().mean(dim=1).sum()
        return loss

    def realign(self) -> None:
        """A voice that is already nearer matches more exactly."""
        self.score, self._theirs = self._lesson.matched_to(self._latest)
        self._gains = self.recent_tone().exp()

    def recent_tone(self) -> Tensor:
        is_recent = torch.zeros_like(self.is_loud)
        for rows in self._attempted[-RECENT_ATTEMPTS:]:
            is_recent[rows] = self.is_loud[rows]
        ours = self._latest + self._background / self._gains
        return tone_between(ours[is_recent], self._theirs[is_recent], self._bands)


def _contrast(mels: Tensor) -> Tensor:
    """In each band, over time and between harmonics. Frame by frame, a blur would score best."""
    envelope = F.avg_pool1d(mels, HARMONIC_BANDS, 1, HARMONIC_BANDS // 2, count_include_pad=False)
    return torch.stack([mels.std(dim=0), (mels - envelope).abs().mean(dim=0)])
