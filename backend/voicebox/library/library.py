"""What the user keeps: rows in SQLite, and audio files that they name relative to the folder.

A file is written before its row and removed after it, so no row ever lacks its file. Every method
blocks, so async code calls them in a thread.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from voicebox.files import remove_partial_files
from voicebox.library.database import DATABASE_FILE, Database
from voicebox.library.generations import FOLDER, Generations
from voicebox.library.loose_files import remove_all_loose
from voicebox.library.profiles import Profiles, fitted_voices, profile_folder
from voicebox.library.pronunciations import Pronunciations
from voicebox.library.samples import Samples
from voicebox.utterance import PROMPT_SUFFIX


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = Database(folder)
        self.profiles = Profiles(self._database)
        self.pronunciations = Pronunciations(self._database)
        self.samples = Samples(self._database)
        self.generations = Generations(self._database)

    def recover(self) -> None:
        """Clears up after a server that was killed. No other may be using the folder."""
        self.generations.fail_interrupted()
        remove_all_loose(self._database)
        for folder in (self.folder / FOLDER, *self.folder.glob(profile_folder("*"))):
            remove_partial_files(folder)
        # A worker may have been writing one when its sample was deleted.
        prompts = self.folder.glob(f"{profile_folder('*')}/*{PROMPT_SUFFIX}*")
        fitted = self.folder.glob(f"{fitted_voices('*')}.*")
        orphans = [path for path in prompts if not path.with_suffix(".wav").exists()]
        orphans += [path for path in fitted if not any(path.parent.glob("*.wav"))]
        for orphan in orphans:
            with suppress(OSError):
                orphan.unlink()

    def close(self) -> None:
        self._database.close()


@contextmanager
def library_if_any(folder: Path) -> Iterator[Library | None]:
    """For commands that only read, and should leave no data folder behind."""
    if (folder / DATABASE_FILE).exists():
        with closing(Library(folder)) as library:
            yield library
    else:
        yield None
