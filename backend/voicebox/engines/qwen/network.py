"""All the parts of one Qwen3-TTS model, from its two checkpoints."""

from voicebox.engines.qwen.config import Config
from voicebox.engines.qwen.mimi import Mimi
from voicebox.engines.qwen.speaker import SpeakerEncoder
from voicebox.engines.qwen.talker import Talker
from voicebox.engines.qwen.vocoder import Vocoder
from voicebox.nn.formats import FLOAT32, Format
from voicebox.nn.placement import Placement
from voicebox.nn.weights import Source, Weights


class Network:
    def __init__(
        self, config: Config, model: Source, codec: Source, form: Format, placement: Placement
    ) -> None:
        talker, speaker = config.model.talker_config, config.model.speaker_encoder_config
        self.talker = Talker(Weights(model, form) / "talker", talker, config.generation, placement)
        # In bfloat16 the vocoder is known to give NaN.
        exact = Weights(codec, form.exact) / "decoder"
        self.vocoder = Vocoder(exact, config.codec.decoder_config, placement)

        encoder = Weights(codec, FLOAT32, "encoder.", lazily=True)
        mimi = Mimi(
            encoder, config.codec.encoder_config, talker.num_code_groups, placement.on_processor()
        )
        self.encoders = None
        if speaker:
            weights = Weights(model, FLOAT32) / "speaker_encoder"
            self.encoders = mimi, SpeakerEncoder(weights, speaker, config.codec.output_sample_rate)
