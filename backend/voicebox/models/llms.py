"""The language models in the catalogue. They write, so they are no engines."""

from voicebox.models.entries import Model

MODULE = "voicebox.engines.chat.engine"


def _weights(shards: int) -> tuple[str, ...]:
    if shards == 1:
        return ("model.safetensors",)
    names = (f"model-{n + 1:05}-of-{shards:05}.safetensors" for n in range(shards))
    return ("model.safetensors.index.json", *names)


LLMS = {
    size: Model(
        name=f"qwen3-{size.lower()}",
        display_name=f"Qwen3 {size}",
        repo=f"Qwen/Qwen3-{size}",
        revision=revision,
        files=("config.json", "tokenizer.json", *_weights(shards)),
        size=size,
        memory_mb=memory_mb,
    )
    for size, revision, shards, memory_mb in (
        ("0.6B", "c1899de289a04d12100db370d81485cdf75e47ca", 1, 2200),
        ("1.7B", "70d244cc86ccca08cf5af4e1e306ecf908b1ad5e", 2, 4500),
        ("4B", "1cfa9a7208912126459214e8b04321603b3df60c", 3, 9200),
    )
}
DEFAULT_LLM = LLMS["0.6B"]
DOWNLOAD_MB = {"0.6B": 1400, "1.7B": 3500, "4B": 8000}
