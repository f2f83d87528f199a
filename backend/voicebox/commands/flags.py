"""The kinds of value that flags take, and the environment variable that each flag has."""

import argparse
import ipaddress
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from voicebox.settings import BuildSource, Network

DEVICES = "auto, cpu, cuda, cuda:N, rocm, rocm:N, xpu, xpu:N or mps"
SWITCH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class Parser(argparse.ArgumentParser):
    """`--api-key` is also VOICEBOX_API_KEY, and `say --voice` VOICEBOX_SAY_VOICE.

    The desktop app and containers pass their environment on, but no flags of the user's.
    """

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        return super().parse_known_args([*self._from_environment(), *args], namespace)

    def _from_environment(self) -> Iterator[str]:
        for action in self._actions:
            if not action.option_strings or action.dest in ("help", "version"):
                continue
            flag = action.option_strings[-1]
            name = (
                "_".join(["voicebox", *self.prog.split()[1:], flag[2:]]).replace("-", "_").upper()
            )
            if not (value := os.environ.get(name)):
                continue
            if action.nargs != 0:
                yield f"{flag}={value}"
            elif value.lower() not in SWITCH:
                self.error(f"{name} must be one of {', '.join(SWITCH)}")
            elif SWITCH[value.lower()]:
                yield flag


def whole_number(lowest: int, highest: int = sys.maxsize) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"{text} is out of range")
        return int(text)

    return integer


def device_name(text: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|(cuda|rocm|xpu)(:[0-9]+)?", name := text.strip().lower()):
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {DEVICES}")
    return name


def build_source(text: str) -> BuildSource:
    if not (parts := re.fullmatch(r"(https?://[^#\s]+)#sha256=([0-9a-fA-F]{64})", text.strip())):
        raise argparse.ArgumentTypeError(
            "it must be an http or https address, then #sha256=CHECKSUM"
        )
    return BuildSource(parts[1], parts[2].lower())


def secret(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty")
    return text.strip()


def items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def networks(text: str) -> list[Network]:
    try:
        return [ipaddress.ip_network(item, strict=False) for item in items(text)]
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error}; write it as in 192.168.1.0/24") from None
