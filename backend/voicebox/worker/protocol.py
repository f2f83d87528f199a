"""Messages between the server and a worker: two lengths, a JSON object, then raw bytes.

To the worker:    load {module, model_folder, cache_folder}; speak {utterance}; cancel
From the worker:  audio {rate} with float32 samples; done {description?}; failed {message}

Each `load` and `speak` is answered by exactly one `done` or `failed`. `cancel` has no answer.
"""

import json
import struct
from dataclasses import dataclass, field, replace
from typing import Any

from voicebox.utterance import Recording, Utterance, Voice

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


def decode_utterance(fields: dict[str, Any]) -> Utterance:
    voice = fields["voice"]
    recordings = tuple(Recording(**recording) for recording in voice["recordings"])
    frozen = Voice(**voice | {"files": tuple(voice["files"]), "recordings": recordings})
    return replace(Utterance(**fields), voice=frozen)
