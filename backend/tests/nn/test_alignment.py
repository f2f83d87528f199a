from itertools import combinations

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from voicebox.errors import EngineFailed
from voicebox.nn.alignment import best_frames
from voicebox.nn.sampling import Randomness


@given(st.integers(1, 5), st.integers(0, 5), st.integers(0, 999))
def test_no_other_frames_in_order_score_more(tokens, spare, seed):
    scores = Randomness(seed).normal(tokens + spare, tokens)
    choices = combinations(range(len(scores)), tokens)
    best = max(choices, key=lambda frames: sum(scores[f, t] for t, f in enumerate(frames)))
    assert best_frames(scores) == list(best)


@pytest.mark.parametrize(("tokens", "fault"), [(0, "nothing to read"), (4, "more than")])
def test_a_transcript_that_cannot_fit_is_reported(tokens, fault):
    with pytest.raises(EngineFailed, match=fault):
        best_frames(torch.zeros(3, tokens))
