"""A story as one recording."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from voicebox.audio.mixdown import RATE, Timeline
from voicebox.errors import InvalidInput, NotFound
from voicebox.library.story_items import MAX_STORY_MS, TOO_LONG, Item


def mix(items: Sequence[Item], folder: Path, scratch: BinaryIO) -> Timeline:
    """A clip that cannot be read fails the whole, which would otherwise lack its words."""
    from voicebox.audio.stored import read_stored  # FFmpeg is too slow to import at start-up.

    if any(item.end_ms > MAX_STORY_MS for item in items):
        raise InvalidInput(TOO_LONG)
    timeline = Timeline(scratch)
    for item in items:
        last = max(0, item.source_ms - item.trim_end_ms) if item.trim_end_ms else None
        try:
            if not item.audio_path:
                raise NotFound("it has no audio yet")
            with closing(read_stored(folder / item.audio_path, RATE)) as pieces:
                timeline.add(pieces, item.start_time_ms, (item.trim_start_ms, last), item.volume)
        except (InvalidInput, NotFound) as error:
            raise InvalidInput(
                f"The clip {item.text[:50]!r} at {item.start_time_ms / 1000:g} s cannot be read "
                f"({error}); generate it again, or take it out of the story"
            ) from error
    if not timeline.samples:
        raise InvalidInput("The story has no audio")
    return timeline
