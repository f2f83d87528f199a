"""All the parts of one Chatterbox model, from its three checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from voicebox.engines.chatterbox.listener import Hearing, Listener
from voicebox.engines.chatterbox.s3gen import S3Gen, Schedule
from voicebox.engines.chatterbox.sizes import S3GenSizes, T3Sizes
from voicebox.engines.chatterbox.t3 import T3
from voicebox.nn.formats import FLOAT32, Format
from voicebox.nn.placement import Placement
from voicebox.nn.weights import Source, Weights

# From a text and its language to tokens.
Reader = Callable[[str, str], list[int]]


@dataclass(frozen=True)
class Variant:
    files: tuple[str, str, str]  # Of T3, S3Gen and the voice encoder.
    reader: Callable[[Path], Reader]
    t3: type[T3]
    hearing: Hearing
    schedule: Schedule
    closing_tokens: tuple[int, ...] = ()
    noisy_last_tokens: int = 0


class Network:
    def __init__(
        self,
        variant: Variant,
        sources: tuple[Source, Source, Source],
        sizes: tuple[T3Sizes, S3GenSizes],
        form: Format,
        placement: Placement,
    ) -> None:
        (t3, s3gen, ve), (t3_sizes, s3gen_sizes) = sources, sizes
        self.t3 = variant.t3(Weights(t3, form), t3_sizes, placement)
        self.s3gen = S3Gen(Weights(s3gen, form), s3gen_sizes, variant.schedule, placement)
        encoders = Weights(ve, FLOAT32), Weights(s3gen, FLOAT32, lazily=True)
        self.listener = Listener(*encoders, s3gen_sizes, variant.hearing, placement.on_processor())
