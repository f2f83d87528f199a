"""The commands, and the flags of each."""

import argparse
from pathlib import Path

from voicebox import APP_NAME, __version__
from voicebox.commands import flags
from voicebox.settings import AUTOMATIC, GPU_BUILDS, Limits

VARIABLES = (
    "Each flag is also a variable: --api-key is VOICEBOX_API_KEY, "
    "and say --voice is VOICEBOX_SAY_VOICE."
)


def make_parser() -> argparse.ArgumentParser:
    parser = flags.Parser(APP_NAME, description="A local voice server.", epilog=VARIABLES)
    parser.add_argument("--version", action="version", version=f"{APP_NAME} {__version__}")
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument(
        "--port",
        type=flags.whole_number(0, 65535),
        default=8000,
        help="default: 8000; 0 picks a free one",
    )
    parser.add_argument("--data-dir", type=Path, help="default: the per-user data folder")
    parser.add_argument(
        "--parent-pid", type=flags.whole_number(1), help="stop when this process ends"
    )
    _define_device(parser, AUTOMATIC)
    _define_access(parser)
    _define_limits(parser)
    for kind in GPU_BUILDS:
        meaning = "where the desktop app's GPU page fetches it"
        parser.add_argument(
            f"--{kind}-build", type=flags.build_source, metavar="URL#sha256=HEX", help=meaning
        )
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", help="without one, it serves"
    )

    _define_say(commands.add_parser("say", help="speak a text into an audio file"))
    _define_clone(commands.add_parser("clone", help="make a voice from recordings"))
    _define_voices(commands.add_parser("voices", help="list profiles and preset voices"))
    _define_models(commands.add_parser("models", help="list, download or remove models"))
    _define_doctor(commands.add_parser("doctor", help="report on this machine, and what is wrong"))
    commands.add_parser("licenses", help="print the notices of the bundled libraries")
    # The server runs these. Without help, they are not listed.
    commands.add_parser("worker")
    commands.add_parser("decode")
    return parser


def _define_device(parser: argparse.ArgumentParser, default: str) -> None:
    meaning = f"{flags.DEVICES}; by default the first GPU that works"
    parser.add_argument("--device", type=flags.device_name, default=default, help=meaning)


def _define_access(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("access").add_argument
    add(
        "--api-key",
        type=flags.secret,
        metavar="KEY",
        help="what callers must send, even local ones",
    )
    add(
        "--trust-network",
        type=flags.networks,
        action="extend",
        default=[],
        metavar="NETWORK",
        help="addresses that need no key, as in 192.168.1.0/24",
    )
    add(
        "--allow-host",
        type=flags.items,
        action="extend",
        default=[],
        metavar="NAME",
        help="another name that callers without a key know the server by",
    )


def _define_limits(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("limits")
    for flag, lowest, default, meaning in (
        ("--max-queue", 1, Limits.max_queue, "unfinished jobs, and as many waiting streams"),
        ("--stall-seconds", 1, Limits.stall_seconds, "stop an engine that is silent this long"),
        ("--idle-seconds", 0, Limits.idle_seconds, "unload a model unused this long; 0: never"),
        ("--model-memory-mb", 0, Limits.model_memory_mb, "for all models; 0: what is free"),
    ):
        explained = f"{meaning} (default: {default})"
        group.add_argument(
            flag, type=flags.whole_number(lowest), default=default, metavar="N", help=explained
        )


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
    _define_profiles_folder(say)
    _define_device(say, argparse.SUPPRESS)


def _define_clone(clone: argparse.ArgumentParser) -> None:
    add = clone.add_argument
    add("name", help="of the new profile")
    add("recordings", nargs="+", type=Path, metavar="recording", help="2 to 30 s of one speaker")
    add("--text", action="append", default=[], help="what each says; default: it is transcribed")
    add("--language", help="default: the one that is heard")
    add("--add", action="store_true", help="add them to the profile of that name")
    _define_profiles_folder(clone)
    _define_device(clone, argparse.SUPPRESS)


def _define_voices(voices: argparse.ArgumentParser) -> None:
    add = voices.add_argument
    add("--engine", help="only this engine's, with those that are not downloaded")
    add("--language", help="only this language's")
    _define_profiles_folder(voices)


def _define_profiles_folder(command: argparse.ArgumentParser) -> None:
    """With no default, so that one given before the command stands."""
    command.add_argument(
        "--data-dir", type=Path, default=argparse.SUPPRESS, help="where profiles are"
    )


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


def _define_doctor(doctor: argparse.ArgumentParser) -> None:
    doctor.add_argument("--data-dir", type=Path, default=argparse.SUPPRESS)
    _define_device(doctor, argparse.SUPPRESS)
