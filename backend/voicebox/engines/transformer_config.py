"""A decoder's sizes, under the names that transformers gives them."""

from pydantic import AliasChoices, BaseModel, Field

from voicebox.nn.architecture import Architecture, Family


class Transformer(BaseModel):
    num_hidden_layers: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_key_value_heads: int
    head_dim: int
    norm_eps: float = Field(validation_alias=AliasChoices("rms_norm_eps", "norm_eps"))
    rope_theta: float

    def architecture(self, family: Family, window: int = 0) -> Architecture:
        return Architecture(
            family,
            layers=self.num_hidden_layers,
            width=self.hidden_size,
            mlp_width=self.intermediate_size,
            heads=self.num_attention_heads,
            kv_heads=self.num_key_value_heads,
            head_size=self.head_dim or self.hidden_size // self.num_attention_heads,
            norm_epsilon=self.norm_eps,
            rope_theta=self.rope_theta,
            window=window,
        )
