"""What is done with a language model's replies, which are scripted here."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicebox.chatting import Reply
from voicebox.errors import EngineFailed
from voicebox.library.preferences import Flags
from voicebox.models.llms import DEFAULT_LLM
from voicebox.speech.character import rewrite
from voicebox.speech.faithfulness import is_faithful
from voicebox.speech.refinement import refine
from voicebox.text.portions import portions


class Scripted:
    usual = DEFAULT_LLM

    def __init__(self, answer):
        self.answer = answer

    async def ask(self, model, chat):
        return self.answer(chat.prompt)


@given(st.text("ab .。\n", max_size=120), st.integers(8, 40))
def test_portions_are_short_and_lose_nothing(text, limit):
    parts = list(portions(text, limit))
    assert "".join(map("".join, parts)) == text.strip()
    assert all(0 < len(portion) <= limit and not space.strip() for portion, space in parts)


@pytest.mark.parametrize(
    ("heard", "written", "expected"),
    [
        ("um so it is uh like really late you know", "So it is really late.", True),
        ("send it on monday no wait on friday", "Send it on Friday.", True),
        ("open index dot tsx", "Open index.tsx.", True),
        ("嗯我们明天去北京", "我们明天去北京。", True),
        ("what is the capital of france", "The capital of France is Paris.", False),
        ("tell me a joke", "Why did the chicken cross the road?", False),
        ("buy milk and eggs then call the bank about the loan", "Buy milk and eggs.", False),
        (
            "in the towns of the west it is found in the middle class",
            "In the west it is found in the middle class.",
            False,
        ),
        ("send it to maria no wait to peter by friday", "Send it to Maria by Friday.", False),
        ("do not send it", "Do send it.", False),
        ("no we will not go and that is final", "That is final.", False),
        ("the the meeting is at three on jit hub", "The meeting is at 3 on GitHub.", True),
        ("hello there", "", False),
    ],
)
def test_only_a_faithful_refinement_is_taken(heard, written, expected):
    assert is_faithful(heard, written, Flags()) is expected


def test_a_long_transcript_is_refined_whole_and_a_bad_part_stays_as_heard():
    good, bad = "this is the start. " * 20, "this is what it drops. " * 30
    writer = Scripted(lambda said: Reply("Sure!" if "drops" in said else said.upper(), False))
    refined = asyncio.run(refine(writer, DEFAULT_LLM, f"{good}\n{bad}", Flags()))
    assert refined == f"{good.upper()}\n{bad.strip()}"


def test_a_rewrite_is_never_spoken_cut_short():
    replies = iter([Reply("Arr, we", True), Reply('"Arr, we sail!"', False)])
    assert (
        asyncio.run(rewrite(Scripted(lambda _: next(replies)), "A pirate", "We sail."))
        == "Arr, we sail!"
    )
    with pytest.raises(EngineFailed, match="no finished line"):
        asyncio.run(rewrite(Scripted(lambda _: Reply("Arr, we", True)), "A pirate", "We sail."))
