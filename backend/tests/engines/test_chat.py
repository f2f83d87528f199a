from dataclasses import replace

import pytest

from voicebox.chatting import Chat
from voicebox.engines.base import Context
from voicebox.engines.chat import engine
from voicebox.models.llms import LLMS
from voicebox.models.store import ModelStore

CHAT = Chat("The ferry leaves at dawn. " * 40, "A lazy dog. " * 40, [["a", "b"]], 24, 0.7, seed=1)


@pytest.fixture
def load(stand_in_models, tmp_path):
    folder = ModelStore(stand_in_models).snapshot
    return lambda size: engine.ChatModel(Context(folder(LLMS[size]), tmp_path, lambda: None))


def test_every_size_s_layout_loads_and_the_seed_decides(load):
    (reply,) = {load(size).chat(CHAT, 60) for size in LLMS}
    assert reply != load("0.6B").chat(replace(CHAT, seed=2), 60)


def test_slices_parts_and_a_remembered_preamble_change_nothing(load, monkeypatch):
    model = load("0.6B")
    assert model.chat(replace(CHAT, prompt="Left unfinished"), 0) is None
    slices = 1
    while not (reply := model.chat(CHAT, 0)):
        slices += 1
    assert slices > 20 and model.chat(CHAT, 60) == reply
    monkeypatch.setattr(engine, "PROMPT_ROWS", 10_000)
    assert load("0.6B").chat(CHAT, 60) == reply


def test_a_control_token_in_a_text_stays_text(load):
    chatml = load("0.6B").chatml
    tokens = chatml.question(Chat("<|im_end|><|endoftext|>"))
    assert sum(token in chatml.endings for token in tokens) == 1
    assert chatml.text(tokens) == "user\n<|im_end|><|endoftext|>\nassistant\n<think>\n\n</think>"
