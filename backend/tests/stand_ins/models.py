"""Makes a models folder of the installed models, and of stand-ins for those that are missing.

The stand-ins never go in the real models folder, where they would pass for downloads.
"""

import sys
from pathlib import Path

from stand_ins import chat, chatterbox, luxtts, qwen, tada
from voicebox.folders import find_folders
from voicebox.models.catalogue import LISTED_ENGINES
from voicebox.models.chatterbox import CHATTERBOX, CHATTERBOX_TURBO
from voicebox.models.llms import LLMS
from voicebox.models.luxtts import LUXTTS
from voicebox.models.qwen import QWEN
from voicebox.models.store import ModelStore
from voicebox.models.tada import TADA
from voicebox.models.whisper import WHISPERS

WRITERS = {
    QWEN.module: qwen.write,
    CHATTERBOX.module: chatterbox.write,
    CHATTERBOX_TURBO.module: chatterbox.write,
    LUXTTS.module: luxtts.write,
    TADA.module: tada.write,
}


def fill(folder, even_if_installed=False):
    """Returns the names of the models that are stand-ins."""
    installed, store, names = ModelStore(find_folders().models), ModelStore(folder), []
    folder.mkdir(parents=True, exist_ok=True)
    for engine in LISTED_ENGINES:
        for model in engine.models:
            if engine.module in WRITERS and (
                even_if_installed or not installed.is_downloaded(model)
            ):
                WRITERS[engine.module](model, store.snapshot(model))
                names.append(model.name)
            elif installed.repository(model).exists():
                store.repository(model).symlink_to(installed.repository(model))
    for model in LLMS.values() if even_if_installed else ():
        chat.write(model, store.snapshot(model))
    for model in () if even_if_installed else WHISPERS.values():
        if installed.is_downloaded(model):
            store.repository(model).symlink_to(installed.repository(model))
    return names


if __name__ == "__main__":
    print(*fill(Path(sys.argv[1])))
