"""The tests put it in Qwen3's place, to see real replies."""

from voicebox.models.entries import Model
from voicebox.models.llms import DEFAULT_LLM

SMALL_CHAT_MODEL = Model(
    name="smollm2-135m",
    display_name="SmolLM2 135M",
    repo="HuggingFaceTB/SmolLM2-135M-Instruct",
    revision="12fd25f77366fa6b3b4b768ec3050bf629380bac",
    files=DEFAULT_LLM.files,
)
