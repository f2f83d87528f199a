"""Messages between the server and a worker: two lengths, a JSON object, then raw bytes.

To the worker:    load {module, model_folder, cache_folder, device, free_memory_mb};
                  speak {utterance}; try {device}; cancel
From the worker:  audio {rate, words} with float32 samples; working; done {description?};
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


def decode_utterance(fields: dict[str, Any]) -> Utterance:
    voice = fields["voice"]
    recordings = tuple(Recording(**recording) for recording in voice["recordings"])
    sequences = {name: tuple(voice[name]) for name in ("files", "blend")}
    frozen = Voice(**voice | sequences | {"recordings": recordings})
    return replace(Utterance(**fields), voice=frozen)


def encode_take(take: Take) -> Message:
    fields = {"rate": take.audio.rate, "words": take.words}
    return Message("audio", fields, take.audio.samples.astype(SAMPLE_TYPE).tobytes())


def decode_take(message: Message) -> Take:
    audio = Audio(np.frombuffer(message.payload, SAMPLE_TYPE), message.fields["rate"])
    return Take(audio, tuple(WordTime(*word) for word in message.fields["words"]))
