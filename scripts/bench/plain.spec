# The same application as PyInstaller's usual one file, which is extracted at each launch.
from pathlib import Path

SPECPATH = str(Path(SPECPATH).parent / "freeze")
COLLECT = lambda *parts, name: None
exec(Path(SPECPATH, "application.spec").read_text())
EXE(PYZ(analysis.pure), analysis.scripts, analysis.binaries, analysis.datas, name=NAME)
