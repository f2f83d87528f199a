"""What the user keeps: rows in SQLite, and audio files that they name relative to the folder.

A file is written before its row and removed after it, so no row ever lacks its file. Every method
blocks, so async code calls them in a thread.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path

from voicebox.audio.confined import Decoder
from voicebox.files import remove_partial_files
from voicebox.library.bindings import Bindings
from voicebox.library.captures import Captures
from voicebox.library.channels import Channels
from voicebox.library.database import DATABASE_FILE, Database
from voicebox.library.effect_presets import EffectPresets
from voicebox.library.generations import Generations
from voicebox.library.loose_files import LARGE_FOLDERS, SCRATCH, remove_all_loose
from voicebox.library.preferences import Preferences
from voicebox.library.profiles import Profiles, fitted_voices, profile_folder
from voicebox.library.pronunciations import Pronunciations
from voicebox.library.samples import Samples
from voicebox.library.stories import Stories
from voicebox.library.story_items import StoryItems
from voicebox.library.versions import Versions
from voicebox.utterance import PROMPT_SUFFIX


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = Database(folder)
        self.profiles = Profiles(self.database)
        self.pronunciations = Pronunciations(self.database)
        self.samples = Samples(self.database)
        self.generations = Generations(self.database)
        self.versions = Versions(self.database)
        self.effect_presets = EffectPresets(self.database)
        self.stories = Stories(self.database)
        self.story_items = StoryItems(self.database)
        self.captures = Captures(self.database)
        self.channels = Channels(self.database)
        self.bindings = Bindings(self.database)
        self.preferences = Preferences(self.database)
        self.decoder = Decoder()  # All audio from outside goes through it first.

    def recover(self) -> None:
        """Clears up after a server that was killed. No other may be using the folder."""
        self.generations.fail_interrupted()
        remove_all_loose(self.database)
        scratch = (self.folder / name / SCRATCH for name in LARGE_FOLDERS)
        for folder in (*scratch, *self.folder.glob(profile_folder("*"))):
            remove_partial_files(folder)
        # A worker may have been writing one when its sample was deleted.
        fitted = self.folder.glob(f"{fitted_voices('*')}.*")
        orphans = [path for path in self._prompts() if not path.with_suffix(".wav").exists()]
        orphans += [path for path in fitted if not any(path.parent.glob("*.wav"))]
        for orphan in orphans:
            with suppress(OSError):
                orphan.unlink()

    def clear_prompts(self) -> int:
        """What engines derived from samples, with Voicebox 0.5.0's. Returns how many files."""
        theirs = (self.folder.glob(f"cache/{name}") for name in ("*.prompt", "combined_*.wav"))
        files = [*self._prompts(), *chain(*theirs)]
        for file in files:
            file.unlink(missing_ok=True)
        return len(files)

    def _prompts(self) -> Iterator[Path]:
        return self.folder.glob(f"{profile_folder('*')}/*{PROMPT_SUFFIX}*")

    def close(self) -> None:
        self.decoder.close()
        self.database.close()


@contextmanager
def library_if_any(folder: Path) -> Iterator[Library | None]:
    """For commands that only read, and should leave no data folder behind."""
    if (folder / DATABASE_FILE).exists():
        with closing(Library(folder)) as library:
            yield library
    else:
        yield None
