"""The text that `say` is given."""

import sys
from pathlib import Path

import webencodings

from voicebox.errors import InvalidInput
from voicebox.speech.plan import MAX_TEXT_CHARS

# Room for the longest text in the widest encoding, with Windows line ends.
MAX_BYTES = 5 * MAX_TEXT_CHARS
DOCUMENTS = {b"%PDF-": "a PDF", b"PK\x03\x04": "a Word, EPUB or zip file", b"{\\rtf": "an RTF file"}


def read_text(argument: str | None, file: Path | None, encoding: str) -> str:
    if argument not in (None, "-"):
        # What the shell could not decode arrives as lone surrogates.
        return _decode(argument.encode(errors="surrogateescape"), "utf-8", "The text")
    if file:
        with file.open("rb") as opened:
            return _decode(opened.read(MAX_BYTES + 1), encoding, str(file))
    if argument is None and sys.stdin.isatty():
        raise InvalidInput("Give a text, --file, or something on standard input")
    return _decode(sys.stdin.buffer.read(MAX_BYTES + 1), encoding, "Standard input")


def _decode(content: bytes, encoding: str, name: str) -> str:
    for signature, kind in DOCUMENTS.items():
        if content.startswith(signature):
            raise InvalidInput(f"{name} is {kind}; save it as plain text")
    too_long = InvalidInput(f"{name} is too long: the limit is {MAX_TEXT_CHARS:,} characters")
    if len(content) > MAX_BYTES:
        raise too_long
    advice = "save it as UTF-8, or name its encoding, as in --encoding windows-1252"
    try:
        text: str = webencodings.decode(content, encoding, errors="strict")[0]
    except LookupError:
        raise InvalidInput(f"Unknown encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"{name} is not {error.encoding.upper()} (line {line}); {advice}"
        ) from None
    if "\0" in text.rstrip("\0"):
        raise InvalidInput(f"{name} holds NUL bytes, so it is not text in this encoding; {advice}")
    if len(text) > MAX_TEXT_CHARS:
        raise too_long
    return text
