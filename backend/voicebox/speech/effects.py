"""Effects on speech: as it is made, or on a file of the library."""

from asyncio import to_thread
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from voicebox.chains import Chain
from voicebox.library.library import Library
from voicebox.library.loose_files import growing
from voicebox.library.versions import copy_timings
from voicebox.speech.piece import Piece

if TYPE_CHECKING:
    from voicebox.audio.effects import Effects


async def through_effects(
    pieces: AsyncGenerator[Piece, None], chain: Chain, live: bool
) -> AsyncGenerator[Piece, None]:
    effects: Effects | None = None
    async with aclosing(pieces):
        async for piece in pieces:
            if effects is None:
                effects = await to_thread(_effects, chain, piece.audio.rate, live)
            yield replace(piece, audio=await to_thread(effects.add, piece.audio))
    if effects:
        yield Piece(await to_thread(effects.finish), progress=1)


def render(source: Path, chain: Chain, file: BinaryIO) -> float:
    """Writes a WAV at the source's rate, and returns its length in seconds."""
    # FFmpeg and pedalboard are too slow to import at start-up.
    from voicebox.audio.effects import with_effects
    from voicebox.audio.stored import read_stored, write_audio

    return write_audio(with_effects(read_stored(source), chain), file)


def process_take(library: Library, spoken: str, processed: str, chain: Chain) -> float:
    copy_timings(library.database, spoken, processed)
    with growing(library.folder / processed) as file:
        return render(library.folder / spoken, chain, file)


def _effects(chain: Chain, rate: int, live: bool) -> "Effects":
    from voicebox.audio.effects import Effects

    return Effects(chain, rate, live)
