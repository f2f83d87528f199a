"""Perth, the makers' inaudible watermark: a small network that nudges the spectrum below 2 kHz.

The weights are those in their package. Its code would bring librosa, numba and torchaudio.
"""

from importlib.metadata import distribution

import soxr
import torch
import torch.nn.functional as F

from voicebox.nn.conv import Leaky
from voicebox.nn.formats import Format
from voicebox.nn.vocoder_parts import centred_conv
from voicebox.utterance import Audio

PACKAGE = "resemble-perth"
WEIGHTS_FILE = "perth/perth_net/pretrained/implicit/perth_net_250000.pth.tar"
RATE, WINDOW, HOP = 32_000, 2048, 320
MARKED_BINS, LAYERS = 128, 7
# The network reads and writes levels as a share of this range.
FLOOR_DB, RANGE_DB = -180, 195
# Of the fullest frame's levels.
UNMARKED_BELOW_SHARE = 0.05


def read_weights() -> dict[str, torch.Tensor]:
    path = str(distribution(PACKAGE).locate_file(WEIGHTS_FILE))
    return dict(torch.load(path, "cpu", weights_only=True)["model"])


class Watermark:
    def __init__(self, form: Format) -> None:
        tensors = read_weights()
        layers = (f"encoder.layers.{n}.conv" for n in range(LAYERS))
        self._first, *self._later = (
            centred_conv(form, tensors[f"{layer}.weight"], tensors[f"{layer}.bias"])
            for layer in layers
        )

    def __call__(self, audio: Audio) -> Audio:
        samples = torch.from_numpy(soxr.resample(audio.samples, audio.rate, RATE))
        window, length = torch.hann_window(WINDOW), len(samples)
        samples = F.pad(samples, (0, max(0, WINDOW - length)))
        spectrum = torch.stft(samples, WINDOW, HOP, window=window, return_complex=True)
        levels = (20 * spectrum.abs().log10() - FLOOR_DB).relu().T / RANGE_DB
        change = self._first(levels[:, :MARKED_BINS])
        for conv in self._later:
            change = conv(change, Leaky())
        fullness = levels.sum(dim=1, keepdim=True)
        change *= fullness > UNMARKED_BELOW_SHARE * fullness.max()
        spectrum[:MARKED_BINS] *= 10 ** (change.T * RANGE_DB / 20)
        marked = torch.istft(spectrum, WINDOW, HOP, window=window, length=length)
        return Audio(soxr.resample(marked.numpy(), RATE, audio.rate), audio.rate)
