"""The command line. Each command imports what it needs, so that all of them start at once."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from voicebox import APP_NAME, LAUNCHER_PID_VARIABLE, NOTICES_FILE
from voicebox.commands.arguments import make_parser
from voicebox.errors import VoiceboxError
from voicebox.folders import find_folders
from voicebox.process import INTERRUPTED_EXIT_CODE, die_with_parent, open_standard_streams
from voicebox.settings import GPU_BUILDS, Access, Limits


def main(argv: Sequence[str] | None = None) -> int:
    open_standard_streams()
    arguments = make_parser().parse_args(argv or sys.argv[1:])
    if arguments.command and LAUNCHER_PID_VARIABLE in os.environ:
        die_with_parent()
    try:
        COMMANDS[arguments.command](arguments)
    except (VoiceboxError, OSError) as error:
        print(f"{APP_NAME}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED_EXIT_CODE
    return 0


def _limits(arguments: argparse.Namespace) -> Limits:
    return Limits(**{name: getattr(arguments, name) for name in vars(Limits())})


def _report_on_standard_error() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("voicebox").setLevel(logging.INFO)


def _serve(arguments: argparse.Namespace) -> None:
    import asyncio

    from voicebox.server import serve

    folders, limits = find_folders(arguments.data_dir), _limits(arguments)
    access = Access(
        arguments.host, arguments.api_key, arguments.trust_network, arguments.allow_host
    )
    sources = {kind: getattr(arguments, f"{kind}_build") for kind in GPU_BUILDS}
    asyncio.run(serve(folders, access, limits, sources, arguments.port, arguments.parent_pid))


def _say(arguments: argparse.Namespace) -> None:
    import asyncio

    from voicebox.commands.say import checked_request, say

    _report_on_standard_error()
    asyncio.run(say(arguments, checked_request(arguments), _limits(arguments)))


def _clone(arguments: argparse.Namespace) -> None:
    import asyncio

    from voicebox.commands.clone import clone

    _report_on_standard_error()
    asyncio.run(clone(arguments, _limits(arguments)))


def _voices(arguments: argparse.Namespace) -> None:
    import asyncio

    from voicebox.commands.catalogue import list_voices

    asyncio.run(list_voices(find_folders(arguments.data_dir), arguments.engine, arguments.language))


def _models(arguments: argparse.Namespace) -> None:
    import asyncio

    from voicebox.commands import catalogue

    _report_on_standard_error()
    match arguments.action:
        case "list":
            catalogue.list_models(find_folders())
        case "download":
            asyncio.run(catalogue.download_model(find_folders(), arguments.name))
        case "remove":
            catalogue.remove_model(find_folders(), arguments.name)


def _doctor(arguments: argparse.Namespace) -> None:
    import asyncio

    from voicebox.commands.doctor import doctor

    asyncio.run(doctor(find_folders(arguments.data_dir), _limits(arguments)))


def _licenses(arguments: argparse.Namespace) -> None:
    if not (notices := Path(__file__).with_name(NOTICES_FILE)).exists():
        raise VoiceboxError("Only the executable bundles libraries; here each has its own notice")
    sys.stdout.buffer.write(notices.read_bytes())


def _decode(arguments: argparse.Namespace) -> None:
    from voicebox.commands.decode import decode_uploads

    decode_uploads()


def _work(arguments: argparse.Namespace) -> None:
    from voicebox.worker.host import run_worker

    run_worker()


COMMANDS = {
    None: _serve,
    "say": _say,
    "clone": _clone,
    "voices": _voices,
    "models": _models,
    "doctor": _doctor,
    "licenses": _licenses,
    "decode": _decode,
    "worker": _work,
}
