"""`decode`, which the server runs: an upload on standard input, its WAV on standard output."""

import sys

from voicebox.audio.confined import REFUSED_EXIT_CODE
from voicebox.audio.decode import STANDARD_INPUT
from voicebox.audio.encode import encode_wav
from voicebox.audio.reference import prepare_reference
from voicebox.errors import InvalidInput
from voicebox.process import die_with_parent


def decode_upload() -> None:
    die_with_parent()
    try:
        sys.stdout.buffer.write(encode_wav(prepare_reference(STANDARD_INPUT)))
    except InvalidInput as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(REFUSED_EXIT_CODE)
