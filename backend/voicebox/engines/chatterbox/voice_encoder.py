"""From a recording to the voice vector that T3 reads: an LSTM over overlapping stretches."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.chatterbox.sizes import LISTENING_RATE, VOICE_VECTOR_SIZE
from voicebox.nn.mel import power_spectrogram, slaney_filters
from voicebox.nn.weights import Weights

LAYERS, BANDS, WINDOW, HOP = 3, 40, 400, 160
STRETCH_FRAMES, STRETCH_STEP = 160, 77
# The last stretch counts if no more than a fifth of it is padding.
MAX_PADDING_FRAMES = STRETCH_FRAMES // 5
TRIM_WINDOW, TRIM_HOP, TRIM_BELOW_PEAK_DB = 2048, 512, 20


class VoiceEncoder:
    def __init__(self, weights: Weights) -> None:
        size, lstm = VOICE_VECTOR_SIZE, weights / "lstm"
        self._lstm = [
            tensor
            for n in range(LAYERS)
            for tensor in (
                lstm.take(f"weight_ih_l{n}", 4 * size, size if n else BANDS),
                lstm.take(f"weight_hh_l{n}", 4 * size, size),
                lstm.take(f"bias_ih_l{n}", 4 * size),
                lstm.take(f"bias_hh_l{n}", 4 * size),
            )
        ]
        self._project = weights.linear(size, {"proj": size}, bias=True)
        for name in ("similarity_weight", "similarity_bias"):
            weights.ignore(name, 1)

    def __call__(self, samples: Tensor) -> Tensor:
        power = power_spectrogram(_without_quiet_ends(samples), torch.hann_window(WINDOW), HOP)
        mels = slaney_filters(LISTENING_RATE, WINDOW, BANDS) @ power
        mels = F.pad(mels, (0, max(MAX_PADDING_FRAMES, STRETCH_FRAMES - mels.shape[1])))
        stretches = mels.T.unfold(0, STRETCH_FRAMES, STRETCH_STEP).mT
        start = torch.zeros(LAYERS, len(stretches), VOICE_VECTOR_SIZE)
        _, last, _ = torch.lstm(
            stretches, (start, start), self._lstm, True, LAYERS, 0, False, False, batch_first=True
        )
        return F.normalize(F.normalize(self._project(last[-1]).relu()).mean(dim=0), dim=0)


def _without_quiet_ends(samples: Tensor) -> Tensor:
    padded = F.pad(samples, (TRIM_WINDOW // 2, TRIM_WINDOW // 2))
    power = padded.unfold(0, TRIM_WINDOW, TRIM_HOP).square().mean(dim=1)
    loud = (power >= power.max() * 10 ** (-TRIM_BELOW_PEAK_DB / 10)).nonzero()
    return samples[int(loud[0]) * TRIM_HOP : (int(loud[-1]) + 1) * TRIM_HOP]
