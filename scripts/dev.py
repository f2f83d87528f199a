"""Development commands. Each makes its own environment, so only Python 3.11+ is needed.

run [ARGS]      the server, or `run say "Hello" -o hello.wav`
test [ARGS]     the tests; arguments go to pytest
lint            ruff and mypy
check           lint, then test
build           dist/voicebox-server
build --gpu cuda|rocm
                the folder that the desktop app launches for that GPU, and its archive
wheel           builds the wheel, installs it in a new environment and has it speak
e2e [ARGS]      the release gate; arguments go to it
contract [ENGINE...]
                what every model must do, on those that are installed
stand-ins FOLDER
                a models folder with tiny random weights for the models that are missing
bench [ARGS]    Kokoro beside its peers and its ceiling, and its first audio
bench qwen|chatterbox|tada|luxtts [ARGS]
                an engine on random weights, beside its makers' package
bench interfaces [piper|kokoro]
                jobs, streams, OpenAI's formats, MCP and the command line, on the same texts
bench launch    time to a first clip; the very first launch, beside a plain one-file build
bench footprint memory, size, and four streams at once
bench features SPEECH_FILE [--peer URL]
                what is done with audio, small and large, beside a running Voicebox 0.5.0
bench library   history with 50,000 generations, start-up, and a two-hour story
bench whisper SPEECH_FILE...
                transcription beside transformers: speed and word errors
quality [ARGS]  word errors, likeness, loudness and pitch on a corpus; it compares two settings
quality cloning SPEECH_FILE... [ARGS]
                how close clones come to their readers
soak [ARGS]     many clients at once: failures, losses, memory and /health
parity kokoro SENTENCES_FILE
                Kokoro beside its references, and its word errors
parity phonemes TEXT_FILE
                Kokoro's English phonemes beside misaki's
parity languages
                each of Kokoro's languages through the executable, transcribed
parity decoder  the shared decoder beside transformers, on GPT-2 and SmolLM2
parity chat     the language model beside transformers, on a tiny Qwen3 and on SmolLM2
parity qwen|chatterbox|tada|luxtts [ARGS]
                an engine beside its makers' package
parity wav2vec2 SPEECH_FILE...
                wav2vec2 beside transformers on real weights, and where LuxTTS cuts samples
parity watermark [SPEECH_FILE...]
                the makers' detector on what the executable serves, and on marked recordings
lock            rewrite requirements/ from pyproject.toml (needs uv)
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from environments import (
    CHATTERBOX,
    DEVELOPMENT,
    GPU_BUILDS,
    MAKERS,
    PARITY,
    PEERS,
    QUALITY,
    ROOT,
    TADA,
    Environment,
)

GATE = "backend/tests/test_all_models_e2e.py"
REFERENCE_VOICE = ROOT / "backend/tests/fixtures/reference_voice.wav"
# Chatterbox Turbo needs more than 5 s.
REFERENCE_TEXT = (
    "A steady voice reads these few words, so that another may learn to sound like it. "
    "It takes its time, and it does not stop early."
)


def call(*arguments: str, in_root: bool = True) -> None:
    subprocess.run(DEVELOPMENT.python(*arguments), cwd=ROOT if in_root else None, check=True)


def measure(environment: Environment, script: Path, *arguments: str) -> None:
    """These scripts drive the server and compare audio with the tests' own helpers."""
    folders = (str(ROOT / folder) for folder in ("backend/tests", "scripts/parity"))
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
    subprocess.run(environment.python(script, *arguments), env=variables, check=True)


def run(*arguments: str) -> None:
    command = DEVELOPMENT.python("-P", "-m", "voicebox", *arguments)
    if os.name == "posix":
        os.execv(command[0], command)  # So that signals sent to this process reach the server.
    subprocess.run(command, check=True)


def fetch_models() -> None:
    measure(DEVELOPMENT, ROOT / "scripts/fetch_models.py")


def test(*arguments: str) -> None:
    fetch_models()
    # Hundreds of processes start, and each would compile it all where bytecode is not kept.
    call("-m", "compileall", "-q", "backend/voicebox")
    # Threads that spin while they wait would take the cores from the other half of the tests.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    call("-m", "pytest", "--numprocesses=2", *arguments)


def lint() -> None:
    call("-m", "ruff", "check")
    call("-m", "ruff", "format", "--check")
    call("-m", "mypy")
    for platform in ("win32", "darwin"):  # It finds calls that those systems lack.
        cache = f"--cache-dir=.mypy_cache/{platform}"
        call("-m", "mypy", f"--platform={platform}", cache, "backend/voicebox", "backend/launcher")


def check() -> None:
    lint()
    test()


def build(*arguments: str) -> None:
    parser = argparse.ArgumentParser("dev.py build")
    parser.add_argument("--gpu", choices=GPU_BUILDS)
    if kind := parser.parse_args(arguments).gpu:
        subprocess.run(GPU_BUILDS[kind].python(ROOT / "scripts/freeze/build.py", kind), check=True)
    else:
        call("scripts/freeze/build.py")


def wheel() -> None:
    fetch_models()
    call("scripts/check_wheel.py")


def e2e(*arguments: str) -> None:
    fetch_models()
    given = any(argument.startswith("--reference-wav") for argument in arguments)
    if not given and not REFERENCE_VOICE.exists():
        call("-m", "voicebox", "say", REFERENCE_TEXT, "--engine=piper", f"-o{REFERENCE_VOICE}")
        REFERENCE_VOICE.with_suffix(".txt").write_text(REFERENCE_TEXT)
    call(str(ROOT / GATE), *arguments, in_root=False)


def contract(*arguments: str) -> None:
    names = [argument for argument in arguments if not argument.startswith("-")]
    flags = [argument for argument in arguments if argument not in names]
    call("-m", "pytest", "backend/tests/contract", f"--installed={' '.join(names)}", *flags)


def stand_ins(*arguments: str) -> None:
    measure(DEVELOPMENT, ROOT / "backend/tests/stand_ins/models.py", *arguments)


def bench(*arguments: str) -> None:
    if arguments and (engine := arguments[0]) in MAKERS:
        return measure(MAKERS[engine], ROOT / f"scripts/bench/{engine}_speed.py", *arguments[1:])
    fetch_models()
    if arguments and (name := arguments[0]) in (
        "features",
        "footprint",
        "interfaces",
        "launch",
        "library",
    ):
        return measure(DEVELOPMENT, ROOT / f"scripts/bench/{name}_speed.py", *arguments[1:])
    if arguments[:1] == ("whisper",):
        return measure(QUALITY, ROOT / "scripts/bench/whisper_speed.py", *arguments[1:])
    measure(PEERS, ROOT / "scripts/bench/speed.py", *arguments)


def quality(*arguments: str) -> None:
    fetch_models()
    if arguments[:1] == ("cloning",):
        return measure(QUALITY, ROOT / "scripts/quality/cloning_quality.py", *arguments[1:])
    measure(QUALITY, ROOT / "scripts/quality/settings_quality.py", *arguments)


def soak(*arguments: str) -> None:
    fetch_models()
    measure(DEVELOPMENT, ROOT / "scripts/bench/soak.py", *arguments)


def parity(check: str = "", *arguments: str) -> None:
    script = ROOT / f"scripts/parity/{check}_parity.py"
    if not script.exists():
        names = (path.stem.removesuffix("_parity") for path in script.parent.glob("*_parity.py"))
        sys.exit(f"usage: dev.py parity {'|'.join(sorted(names))} [ARGS]")
    if check in ("kokoro", "phonemes", "languages", "chat"):
        fetch_models()
    environments = MAKERS | {"watermark": CHATTERBOX, "wav2vec2": TADA, "chat": QUALITY}
    measure(environments.get(check, PARITY), script, *arguments)


def lock() -> None:
    for environment in (DEVELOPMENT, PARITY, PEERS, QUALITY, *MAKERS.values()):
        environment.relock()


COMMANDS: tuple[Callable[..., None], ...] = (
    run, test, lint, check, build, wheel, e2e, contract, stand_ins, bench, quality, soak, parity,
    lock,
)  # fmt: skip


def main(name: str = "", *arguments: str) -> int:
    command = {command.__name__.replace("_", "-"): command for command in COMMANDS}.get(name)
    if command is None or (arguments and command in (lint, check, wheel, lock)):
        print(__doc__, file=sys.stderr)
        return 2
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Tests and peers import onnxruntime themselves.
    try:
        command(*arguments)
    except subprocess.CalledProcessError as error:
        return error.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("This needs Python 3.11 or newer.")
    sys.exit(main(*sys.argv[1:]))
