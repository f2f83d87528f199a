"""From a recording to the timbre that the flow reads: CAM++, over (1, channels, ..., time)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.chatterbox.sizes import MEL_BANDS, TIMBRE_SIZE, S3GenSizes
from voicebox.nn.mel import kaldi_log_mel
from voicebox.nn.weights import Weights

IMAGE_CHANNELS, IMAGE_HALVINGS = 32, 3
LAYERS_AND_DILATIONS = ((12, 1), (24, 2), (16, 2))
BOTTLENECK_GROWTHS = 4
SEGMENT_FRAMES = 100


class BatchNorm:
    def __init__(self, weights: Weights, width: int, affine: bool = True) -> None:
        names = ("running_mean", "running_var", *(("weight", "bias") if affine else ()))
        self._mean, self._variance, *self._affine = (weights.take(name, width) for name in names)
        weights.ignore("num_batches_tracked")

    def __call__(self, x: Tensor) -> Tensor:
        gain, offset = self._affine or (None, None)
        return F.batch_norm(x, self._mean, self._variance, gain, offset)


class ImageConv:
    """Over bands and time, with its norm. A stride is of the bands alone."""

    def __init__(
        self, conv: Weights, norm: Weights, stride: int, size: int = 3, inputs: int = IMAGE_CHANNELS
    ) -> None:
        self._weight = conv.take("weight", IMAGE_CHANNELS, inputs, size, size)
        self._norm, self._stride, self._margin = BatchNorm(norm, IMAGE_CHANNELS), stride, size // 2

    def __call__(self, x: Tensor) -> Tensor:
        return self._norm(F.conv2d(x, self._weight, None, (self._stride, 1), self._margin))


class ImageBlock:
    def __init__(self, weights: Weights, stride: int) -> None:
        self._first = ImageConv(weights / "conv1", weights / "bn1", stride)
        self._second = ImageConv(weights / "conv2", weights / "bn2", 1)
        shortcut = weights / "shortcut"
        self._shortcut = ImageConv(shortcut / 0, shortcut / 1, stride, 1) if stride > 1 else None

    def __call__(self, x: Tensor) -> Tensor:
        kept = self._shortcut(x) if self._shortcut else x
        return (self._second(self._first(x).relu()) + kept).relu()


class Squeeze:
    """Norm, ReLU and a change of width."""

    def __init__(self, weights: Weights, inputs: int, outputs: int, number: str = "") -> None:
        self._norm = BatchNorm(weights / f"nonlinear{number}.batchnorm", inputs)
        self._weight = weights.take(f"linear{number}.weight", outputs, inputs, 1)

    def __call__(self, x: Tensor) -> Tensor:
        return F.conv1d(self._norm(x).relu(), self._weight)


class DenseLayer:
    """Appends `growth` channels, gated by the means of the recording and of each segment."""

    def __init__(self, weights: Weights, inputs: int, growth: int, dilation: int) -> None:
        width, cam, self._dilation = BOTTLENECK_GROWTHS * growth, weights / "cam_layer", dilation
        self._squeeze = Squeeze(weights, inputs, width, "1")
        self._norm = BatchNorm(weights / "nonlinear2.batchnorm", width)
        self._local = cam.take("linear_local.weight", growth, width, 3)
        self._notice, self._gate = (
            (cam.take(f"{name}.weight", after, before, 1), cam.take(f"{name}.bias", after))
            for name, before, after in (
                ("linear1", width, width // 2),
                ("linear2", width // 2, growth),
            )
        )

    def __call__(self, x: Tensor) -> Tensor:
        y = self._norm(self._squeeze(x)).relu()
        context = F.avg_pool1d(y, SEGMENT_FRAMES, ceil_mode=True) + y.mean(dim=2, keepdim=True)
        gates = F.conv1d(F.conv1d(context, *self._notice).relu(), *self._gate).sigmoid()
        gates = gates.repeat_interleave(SEGMENT_FRAMES, dim=2)[..., : y.shape[2]]
        local = F.conv1d(y, self._local, padding="same", dilation=self._dilation)
        return torch.cat([x, local * gates], dim=1)


class CampPlus:
    def __init__(self, weights: Weights, sizes: S3GenSizes) -> None:
        head, body, growth = weights / "head", weights / "xvector", sizes.campplus_growth
        self._image: list[ImageConv | ImageBlock] = [
            ImageConv(head / "conv1", head / "bn1", 1, inputs=1),
            *(ImageBlock(head / f"layer{n}" / m, stride=2 - m) for n in (1, 2) for m in (0, 1)),
            ImageConv(head / "conv2", head / "bn2", 2),
        ]
        width, features = BOTTLENECK_GROWTHS * growth, IMAGE_CHANNELS * MEL_BANDS >> IMAGE_HALVINGS
        self._halve = body.take("tdnn.linear.weight", width, features, 5)
        self._first_norm = BatchNorm(body / "tdnn.nonlinear.batchnorm", width)
        self._layers: list[DenseLayer | Squeeze] = []
        for block, (count, dilation) in enumerate(LAYERS_AND_DILATIONS, start=1):
            for n in range(1, count + 1):
                layer = body / f"block{block}.tdnnd{n}"
                self._layers.append(DenseLayer(layer, width, growth, dilation))
                width += growth
            self._layers.append(Squeeze(body / f"transit{block}", width, width // 2))
            width //= 2
        self._last_norm = BatchNorm(body / "out_nonlinear.batchnorm", width)
        self._project = body.take("dense.linear.weight", TIMBRE_SIZE, 2 * width, 1)
        self._standardise = BatchNorm(body / "dense.nonlinear.batchnorm", TIMBRE_SIZE, False)

    def __call__(self, samples: Tensor) -> Tensor:
        mels = kaldi_log_mel(samples, MEL_BANDS)
        x = (mels - mels.mean(dim=1, keepdim=True))[None, None]
        for part in self._image:
            x = part(x).relu()
        x = self._first_norm(F.conv1d(x.flatten(1, 2), self._halve, stride=2, padding=2)).relu()
        for layer in self._layers:
            x = layer(x)
        deviation, mean = torch.std_mean(self._last_norm(x).relu(), dim=2, keepdim=True)
        return self._standardise(F.conv1d(torch.cat([mean, deviation], 1), self._project)).flatten()
