"""Linux namespaces, in which a test can have small disks and networks of its own."""

import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import support


class Sandbox:
    def __init__(self, pid, kind, folder):
        self._pid = pid
        self._enter = ["nsenter", f"--target={pid}", "--user", "--preserve-credentials", kind]
        self.program = folder / "sandboxed-server"
        line = shlex.join([*self._enter, str(support.PROGRAM)])
        self.program.write_text(f'#!/bin/sh\nexec {line} "$@"\n')
        self.program.chmod(0o700)

    def run(self, *command):
        command = [*self._enter, *map(str, command)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def mount_disk(self, folder, megabytes):
        """Returns the path by which the test sees it."""
        folder.mkdir(exist_ok=True)
        self.run("mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder)
        return Path(f"/proc/{self._pid}/root{folder}")

    @contextmanager
    def read_only(self, folder):
        self.run("mount", "--bind", "-o", "ro", folder, folder)
        yield
        self.run("umount", "--lazy", folder)  # The server may still be closing a file.


@contextmanager
def open_sandbox(folder, kind):
    if not all(map(shutil.which, ("unshare", "nsenter", "ip", "curl"))):
        pytest.skip("needs Linux, with util-linux, iproute2 and curl")
    holder = ("unshare", "--map-root-user", kind, "sh", "-c", "echo ready; exec cat")
    with support.child(*holder, stdin=subprocess.PIPE) as process:
        if not process.stdout.readline():
            pytest.skip("this machine does not allow user namespaces")
        yield Sandbox(process.pid, kind, folder)
