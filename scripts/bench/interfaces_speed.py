"""The same texts through every interface. Piper is so fast that it shows what each one adds."""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random

from mcp import Client
from piper import PiperVoice
from sides import SETTLE_SECONDS, VOICE, report, through_server
from texts import add_texts

from gate.client import await_outcome, checked, create_preset_profile
from gate.options import add_binary, find_binary
from gate.server import Server, running
from voicebox.folders import find_folders
from voicebox.models.kokoro import KOKORO
from voicebox.models.piper import PIPER, PIPER_DEFAULT
from voicebox.models.store import ModelStore

OPENAI_FORMATS = ("pcm", "wav", "flac", "mp3", "opus", "aac")
JOB, LIBRARY, COMMAND, ITS_COMMAND = "Job", "Piper's library", "say", "Piper's command"
PIPER_TARGET = 1.1

Speak = Callable[[str], object]


def interfaces(server: Server, binary: Path, engine: str, voice: str) -> dict[str, Speak]:
    http, profile_id = server.client, create_preset_profile(server.client, engine, voice)

    def post(path: str, field: str, body: dict[str, str], text: str) -> None:
        checked(http.post(path, json=body | {field: text}, timeout=600))

    async def by_mcp(text: str) -> None:
        async with Client(f"{http.base_url}/mcp") as agent:
            arguments = {"text": text, "profile": profile_id}
            result = await agent.call_tool("voicebox_speak", arguments)
        generation_id = json.loads(result.model_dump()["content"][0]["text"])["generation_id"]
        await_outcome(http, generation_id, 600)
        checked(http.get(f"/audio/{generation_id}"))

    ours = {"profile_id": profile_id}
    openai = partial(post, "/v1/audio/speech", "input")
    flags = [f"--engine={engine}", f"--voice={voice}", f"--data-dir={server.data_dir}"]
    return {
        JOB: partial(through_server, http, profile_id),
        "Live job": partial(post, "/generate/live", "text", ours),
        "Stream": partial(post, "/generate/stream", "text", ours),
        **{
            f"OpenAI {form}": partial(openai, {"voice": profile_id, "response_format": form})
            for form in OPENAI_FORMATS
        },
        "OpenAI SSE": partial(openai, {"voice": profile_id, "stream_format": "sse"}),
        "MCP": lambda text: asyncio.run(by_mcp(text)),
        COMMAND: partial(run, [binary, "say", *flags, "-o", server.log.with_name("said.wav")]),
    }


def run(command: list[str | Path], text: str) -> None:
    subprocess.run(command, input=text.encode(), capture_output=True, check=True)


def piper_itself(scratch: Path) -> dict[str, Speak]:
    assert PIPER_DEFAULT
    file = ModelStore(find_folders().models).snapshot(PIPER.model(None)) / PIPER_DEFAULT.files[1]
    library = PiperVoice.load(file)
    return {
        LIBRARY: lambda text: list(library.synthesize(text)),
        ITS_COMMAND: partial(
            run, [sys.executable, "-m", "piper", "-m", file, "-f", scratch / "p.wav"]
        ),
    }


def mean_seconds(sides: dict[str, Speak], texts: Sequence[str]) -> dict[str, float]:
    """In changing order, as whoever follows a command finds the caches cold."""
    totals, chance = dict.fromkeys(sides, 0.0), Random(0)
    for text in texts:
        for name, speak in chance.sample(list(sides.items()), len(sides)):
            time.sleep(SETTLE_SECONDS)
            started = time.perf_counter()
            speak(text)
            totals[name] += time.perf_counter() - started
    return {name: total / len(texts) for name, total in totals.items()}


def compare(title: str, sides: dict[str, Speak], texts: Sequence[str]) -> bool:
    times, met = mean_seconds(sides, texts), []
    for name, seconds in times.items():
        line = f"{title}, {name}, {seconds * 1000:.0f} ms"
        if LIBRARY not in times:
            print(f"{line}: {seconds / times[JOB]:.2f} times a job", flush=True)
        elif name in (COMMAND, "MCP"):
            peer = ITS_COMMAND if name == COMMAND else LIBRARY
            print(f"{line}: {seconds / times[peer]:.2f} times {peer}", flush=True)
        elif name not in (LIBRARY, ITS_COMMAND):
            met.append(report(line, seconds / times[LIBRARY], f"times {LIBRARY}", PIPER_TARGET))
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", nargs="?", choices=(PIPER.name, KOKORO.name), default=PIPER.name)
    add_binary(parser)
    add_texts(parser)
    options = parser.parse_args()
    binary = find_binary(options)
    assert PIPER_DEFAULT
    with tempfile.TemporaryDirectory() as folder, running(binary, Path(folder)) as server:
        is_piper = options.engine == PIPER.name
        voice = PIPER_DEFAULT.voice_id if is_piper else VOICE
        sides = interfaces(server, binary, options.engine, voice)
        sides |= piper_itself(Path(folder)) if is_piper else {}
        mean_seconds(sides, ["This first sentence loads the model and is not timed."])
        met = [compare(name, sides, vars(options)[name]) for name in ("sentences", "paragraphs")]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
