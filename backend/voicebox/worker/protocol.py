"""Messages between the server and a worker: two lengths, a JSON object, then raw bytes.

To the worker:    load {module, model_folder, cache_folder, device, free_memory_mb};
                  speak {utterance}; fit {voice, seconds};
                  hear {offset, listening} with float32 samples; chat {chat, seconds};
                  try {device}; arithmetic {device}; cancel
From the worker:  audio {rate, words} with float32 samples; working; done {...};
                  failed {message, cause?, trace?}

Each request but `cancel` is answered by exactly one `done` or `failed`.
`working` says that the engine is getting on, as one take can need minutes on a slow processor.
A `cause` names the error's class, if the server may do something about it.
A `trace` marks a failure that the engine did not foresee, after which its process is not reused.
"""

import json
import struct
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

import numpy as np

from voicebox.hearing import Heard, Said
from voicebox.utterance import Audio, Recording, Take, Utterance, Voice, WordTime

LENGTHS = struct.Struct("<II")
SAMPLE_TYPE = "<f4"


@dataclass(frozen=True)
class Message:
    kind: str
    fields: dict[str, Any] = field(default_factory=dict)
    payload: bytes = b""

    def encode(self) -> bytes:
        header = json.dumps({"kind": self.kind, **self.fields}).encode()
        return LENGTHS.pack(len(header), len(self.payload)) + header + self.payload

    @classmethod
    def decode(cls, header: bytes, payload: bytes) -> "Message":
        fields = json.loads(header)
        return cls(fields.pop("kind"), fields, payload)

    @classmethod
    def read(cls, file: BinaryIO) -> "Message":
        return cls.decode(*map(file.read, LENGTHS.unpack(file.read(LENGTHS.size))))


def decode_voice(voice: dict[str, Any]) -> Voice:
    recordings = tuple(Recording(**recording) for recording in voice["recordings"])
    files, blend = tuple(voice["files"]), tuple(voice["blend"])
    return replace(Voice(**voice), files=files, blend=blend, recordings=recordings)


def decode_utterance(fields: dict[str, Any]) -> Utterance:
    return replace(Utterance(**fields), voice=decode_voice(fields["voice"]))


def decode_heard(fields: dict[str, Any]) -> Heard:
    segments, words = (tuple(Said(**s) for s in fields[name]) for name in ("segments", "words"))
    return Heard(fields["until"], fields["language"], segments, words)


def encode_take(take: Take) -> Message:
    fields = {"rate": take.audio.rate, "words": take.words}
    return Message("audio", fields, take.audio.samples.astype(SAMPLE_TYPE).tobytes())


def decode_take(message: Message) -> Take:
    audio = Audio(np.frombuffer(message.payload, SAMPLE_TYPE), message.fields["rate"])
    return Take(audio, tuple(WordTime(*word) for word in message.fields["words"]))
