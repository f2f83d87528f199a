"""`decode`, which the server runs: an upload on standard input, its audio on standard output."""

import os
import sys

from voicebox.audio.confined import REFUSED_EXIT_CODE, STORAGE_EXIT_CODE
from voicebox.audio.decode import STANDARD_INPUT, decoded_pieces
from voicebox.audio.encode import encode_wav
from voicebox.audio.reference import prepare_reference
from voicebox.audio.stored import write_audio
from voicebox.errors import InvalidInput
from voicebox.hearing import HEARING_RATE, MAX_HEARD_SECONDS, to_pcm
from voicebox.process import die_with_parent


def decode_upload(form: str) -> None:
    die_with_parent()
    try:
        if form == "reference":
            sys.stdout.buffer.write(encode_wav(prepare_reference(STANDARD_INPUT)))
        elif form == "wav":
            pieces = decoded_pieces(STANDARD_INPUT, None, MAX_HEARD_SECONDS)
            print(write_audio(pieces, sys.stdout.buffer), file=sys.stderr)
        else:
            pieces = decoded_pieces(STANDARD_INPUT, HEARING_RATE, MAX_HEARD_SECONDS)
            sys.stdout.buffer.writelines(to_pcm(piece.samples) for piece in pieces)
        sys.stdout.flush()
    except InvalidInput as error:
        _leave(REFUSED_EXIT_CODE, error)
    except OSError as error:
        _leave(STORAGE_EXIT_CODE, error.errno)


def _leave(code: int, reason: object) -> None:
    print(reason, file=sys.stderr, flush=True)
    os._exit(code)  # Python would try to write the rest, and change the code if it could not.
