import io

from voicebox.audio.encode import Encoder
from voicebox.audio.formats import FORMATS
from voicebox.utterance import Audio


def encode_wav(audio: Audio) -> bytes:
    """Mono 16-bit PCM."""
    encoder = Encoder(FORMATS["wav"], buffer := io.BytesIO(), audio.rate)
    encoder.write(audio)
    encoder.close()
    return buffer.getvalue()
