"""The text files of a model's folder."""

import json

SIZE_NAMES = (
    "num_hidden_layers", "hidden_size", "intermediate_size", "num_attention_heads",
    "num_key_value_heads", "head_dim",
)  # fmt: skip


def write_files(folder, contents):
    """What is not text is written as JSON."""
    for name, content in contents.items():
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def transformer(sizes, theta, **more):
    return dict(zip(SIZE_NAMES, sizes, strict=True), rope_theta=theta, **more)
