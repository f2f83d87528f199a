import av
import numpy as np

from voicebox.utterance import Samples


def frame_of(samples: Samples, rate: int) -> av.AudioFrame:
    plane = np.ascontiguousarray(samples, np.float32)[None]
    frame = av.AudioFrame.from_ndarray(plane, format="flt", layout="mono")
    frame.sample_rate = rate
    return frame
