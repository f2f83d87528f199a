"""The command line. Each command imports what it needs, so that all of them start at once."""

import argparse
import logging
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

from voicebox import APP_NAME, __version__
from voicebox.errors import VoiceboxError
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

    _define_say(commands.add_parser("say", help="speak a text into an audio file"))
    _define_voices(commands.add_parser("voices", help="list profiles and preset voices"))
    _define_models(commands.add_parser("models", help="list, download or remove models"))
    commands.add_parser("worker").set_defaults(run=_work)
    return parser


def _define_say(say: argparse.ArgumentParser) -> None:
    source = say.add_mutually_exclusive_group()
    source.add_argument("text", nargs="?", help="default, or -: standard input")
    source.add_argument("-f", "--file", type=Path, help="a plain text or Markdown file")
    add = say.add_argument
    add("-o", "--output", type=Path, required=True, help="its extension names the format")
    add("--subtitles", type=Path, help="also write this .srt or .vtt file")
    add("--voice", help="a profile's name or id, a preset such as bf_emma, or a blend")
    add("--engine", help="default: the voice's own")
    add("--language", help="default: the voice's own")
    add("--speed", type=float, default=1, help="0.25 to 4; default: 1")
    add("--seed", type=int)
    add("--instruct", help="how to speak, for the engines that follow instructions")
    add("--no-normalize-text", dest="normalize_text", action="store_false", help="read it as typed")
    add("--encoding", default="utf-8", help="of a file that has no byte order mark")
    add("--data-dir", type=Path, default=argparse.SUPPRESS, help="where profiles are")
    say.set_defaults(run=_say)


def _define_voices(voices: argparse.ArgumentParser) -> None:
    add = voices.add_argument
    add("--engine", help="only this engine's, with those that are not downloaded")
    add("--language", help="only this language's")
    add("--data-dir", type=Path, default=argparse.SUPPRESS, help="where profiles are")
    voices.set_defaults(run=_voices)


def _define_models(models: argparse.ArgumentParser) -> None:
    actions = models.add_subparsers(dest="action", required=True)
    for action in ("list", "download", "remove"):
        parser = actions.add_parser(action)
        if action != "list":
            parser.add_argument("name", help="as `models list` gives it")
        # Accepted like everywhere else, though models are not kept there.
        parser.add_argument(
            "--data-dir", type=Path, default=argparse.SUPPRESS, help=argparse.SUPPRESS
        )
    models.set_defaults(run=_models)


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

    from voicebox.commands.say import checked_request, say

    _start_logging(sys.stderr, "%(message)s")
    asyncio.run(say(arguments, checked_request(arguments)))


def _voices(arguments: argparse.Namespace) -> None:
    import asyncio

    from voicebox.commands.catalogue import list_voices

    asyncio.run(list_voices(find_folders(arguments.data_dir), arguments.engine, arguments.language))


def _models(arguments: argparse.Namespace) -> None:
    import asyncio

    from voicebox.commands import catalogue

    _start_logging(sys.stderr, "%(message)s")
    match arguments.action:
        case "list":
            catalogue.list_models(find_folders())
        case "download":
            asyncio.run(catalogue.download_model(find_folders(), arguments.name))
        case "remove":
            catalogue.remove_model(find_folders(), arguments.name)


def _work(arguments: argparse.Namespace) -> None:
    from voicebox.worker.host import run_worker

    run_worker()
