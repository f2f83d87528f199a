"""The gate's results, as JSON and as Markdown."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from platform import machine, system


@dataclass
class Result:
    row: str
    result: str = "failed"  # Or "passed", "timeout", or "stand-in": it ran, on random weights.
    cached: bool | None = None
    elapsed_seconds: float | None = None
    audio_seconds: float | None = None
    speed: float | None = None  # Seconds of audio per second, loading included.
    heard: str | None = None
    error: str | None = None
    log_tail: list[str] = field(default_factory=list)


@dataclass
class Report:
    binary: str
    timestamp: str
    platform: str = system().lower()
    arch: str = machine().lower()
    rows: list[Result] = field(default_factory=list)
    setup_error: str | None = None
    port_freed: bool | None = None

    @property
    def exit_code(self) -> int:
        if self.setup_error:
            return 2
        has_failures = self._count("passed", "stand-in") < len(self.rows)
        return 0 if self.port_freed and not has_failures else 1

    @property
    def summary(self) -> str:
        passed, stand_ins = self._count("passed"), self._count("stand-in")
        unjudged = f"{stand_ins} ran on stand-in weights, " if stand_ins else ""
        return f"{passed} passed, {unjudged}{len(self.rows) - passed - stand_ins} failed"

    def write(self, folder: Path) -> Path:
        stem = f"e2e-{self.platform}-{self.arch}-{self.timestamp}"
        content = {**asdict(self), "exit_code": self.exit_code}
        (folder / f"{stem}.json").write_text(json.dumps(content, indent=2), "utf-8")
        (folder / f"{stem}.md").write_text(self._markdown(), "utf-8")
        return folder / f"{stem}.md"

    def _count(self, *results: str) -> int:
        return sum(row.result in results for row in self.rows)

    def _markdown(self) -> str:
        lines = [
            f"# Release gate: {self.summary}",
            "",
            f"`{self.binary}` on {self.platform} {self.arch}, {self.timestamp}.",
            f"Port free afterwards: {_cell(self.port_freed)}.",
            "",
            "| Row | Result | Cached | Elapsed (s) | Audio (s) | Speed (x) | Heard | Error |",
            "|---|---|---|---|---|---|---|---|",
        ]
        for row in self.rows:
            cells = (_cell(value) for name, value in asdict(row).items() if name != "log_tail")
            lines.append(f"| {' | '.join(cells)} |")
        if self.setup_error:
            lines += _block("Set-up error", self.setup_error.splitlines())
        for row in self.rows:
            if row.log_tail:
                lines += _block(f"Server log after {row.row}", row.log_tail)
        return "\n".join([*lines, ""])


def _block(title: str, lines: list[str]) -> list[str]:
    return ["", f"## {title}", "", *(f"    {line}" for line in lines)]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}"
    return "" if value is None else " ".join(str(value).split()).replace("|", r"\|")
