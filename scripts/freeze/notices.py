"""The licences of what a build holds, from each package's own metadata."""

import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from voicebox import APP_NAME

NOTICE = re.compile(r"(?i)(licen[cs]e|copying|notice|thirdpartynotices)[^/]*$")
# The launcher's, which the application's own files do not show.
ALSO = ("pyinstaller", "zstandard")
RULE = "=" * 100
PREAMBLE = """\
This program holds the packages below. Piper, eSpeak NG, pedalboard (with JUCE and Rubber Band) and
PyAV's FFmpeg (with x264 and x265) are under the GNU GPL, so whoever passes it on must do so under
version 3 of that licence, whose text is below, and offer its source. Each package's source is on
PyPI under the name and version given. The libraries in PyAV's wheels are built by
https://github.com/PyAV-Org/pyav-ffmpeg, which names their sources.
"""


def notices_for(contents: Iterable[tuple[str, str | None, str]]) -> str:
    """`contents` are PyInstaller's entries: a name, a source file and a kind."""
    sources = {Path(source) for _, source, _ in contents if source}
    sections = [PREAMBLE, _python()]
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        files = (Path(file.locate()) for file in package.files or ())
        if package.name != APP_NAME and (package.name in ALSO or not sources.isdisjoint(files)):
            sections.append("\n\n".join(_about(package)))
    return f"\n{RULE}\n".join(sections)


def _python() -> str:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    found = filter(Path.is_file, (Path(folder, "LICENSE.txt") for folder in folders))
    text = next(
        (path.read_text("utf-8") for path in found), "https://docs.python.org/3/license.html"
    )
    return f"Python {sys.version.split()[0]}\n\n{text}"


def _about(package: Distribution) -> Iterator[str]:
    yield f"{package.name} {package.version}"
    for field in ("License-Expression", "License", "Classifier"):
        stated = package.metadata.get_all(field) or ()
        yield from (value for value in stated if field != "Classifier" or "License" in value)
    yield from package.metadata.get_all("Author") or ()
    yield from package.metadata.get_all("Project-URL") or ()
    for file in package.files or ():
        is_notice = NOTICE.match(file.name) or ".dist-info/licenses/" in file.as_posix()
        if is_notice and file.suffix not in (".py", ".pyc"):
            yield f"--- {file}\n{file.read_binary().decode(errors='replace')}"
