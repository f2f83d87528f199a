"""The command line. Each command imports what it needs, so that all of them start at once."""

import argparse
import logging
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

from voicebox import APP_NAME, __version__
from voicebox.errors import InvalidInput, VoiceboxError
from voicebox.folders import find_folders

INTERRUPTED_EXIT_CODE = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments)
    except (VoiceboxError, OSError) as error:
        print(f"{APP_NAME}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED_EXIT_CODE
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(APP_NAME, description="A local voice server.")
    parser.add_argument("--version", action="version", version=f"{APP_NAME} {__version__}")
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument(
        "--port", type=_integer(0, 65535), default=8000, help="default: 8000; 0 picks a free one"
    )
    parser.add_argument("--data-dir", type=Path, help="default: the per-user data folder")
    parser.add_argument("--parent-pid", type=_integer(1), help="stop when this process ends")
    parser.set_defaults(run=_serve)
    commands = parser.add_subparsers(metavar="COMMAND", help="without one, it serves")

    say = commands.add_parser("say", help="speak a text into a WAV file")
    say.add_argument("text")
    say.add_argument("-o", "--output", type=Path, required=True, help="the .wav file to write")
    say.add_argument("--voice", help="a profile's name or id, or a preset such as bf_emma")
    say.add_argument("--engine", help="default: the voice's own")
    say.add_argument("--language", help="default: the voice's own")
    say.add_argument("--seed", type=int)
    say.add_argument("--data-dir", type=Path, default=argparse.SUPPRESS, help="where profiles are")
    say.set_defaults(run=_say)

    commands.add_parser("worker").set_defaults(run=_work)
    return parser


def _integer(lowest: int, highest: int = sys.maxsize) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"{text} is out of range")
        return int(text)

    return integer


def _start_logging(stream: TextIO, form: str) -> None:
    logging.basicConfig(stream=stream, format=form)
    logging.getLogger("voicebox").setLevel(logging.INFO)


def _serve(arguments: argparse.Namespace) -> None:
    import asyncio

    from voicebox.server import serve

    _start_logging(sys.stdout, "%(levelname)s: %(message)s")
    folders = find_folders(arguments.data_dir)
    asyncio.run(serve(folders, arguments.host, arguments.port, arguments.parent_pid))


def _say(arguments: argparse.Namespace) -> None:
    import asyncio

    from pydantic import ValidationError

    from voicebox.audio.wav import encode_wav
    from voicebox.files import write_atomically
    from voicebox.speech.plan import SpeechRequest, describe_faults
    from voicebox.speech.say import say

    _start_logging(sys.stderr, "%(message)s")
    output: Path = arguments.output
    if output.suffix.lower() != ".wav" or output.is_dir():
        raise InvalidInput(f"Cannot write {output}: the output must be a .wav file")
    try:
        request = SpeechRequest.model_validate(vars(arguments))
    except ValidationError as error:
        raise InvalidInput(describe_faults(error)) from error
    audio = asyncio.run(say(find_folders(arguments.data_dir), request, arguments.voice))
    write_atomically(output, encode_wav(audio))
    logging.getLogger(__name__).info("Wrote %.1f s of speech to %s", audio.seconds, output)


def _work(arguments: argparse.Namespace) -> None:
    from voicebox.worker.host import run_worker

    run_worker()
