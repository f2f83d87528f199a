"""Finds when each token of a transcript is said."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.errors import EngineFailed


def best_frames(scores: Tensor) -> list[int]:
    """From (frames, tokens): a frame for each token, in order, with the greatest sum of scores."""
    frames, tokens = scores.shape
    if not 0 < tokens <= frames:
        fault = "nothing to read" if not tokens else "more than its sample can hold"
        raise EngineFailed(
            f"A sample's transcript has {fault}; correct it to the words that are said"
        )
    before, choices = torch.zeros(frames), []
    for column in scores.T:
        totals, chosen = (before + column).cummax(dim=0)
        before = F.pad(totals[:-1], (1, 0), value=-torch.inf)
        choices.append(chosen)
    found = [frames]
    for chosen in reversed(choices):
        found.append(int(chosen[found[-1] - 1]))
    return found[:0:-1]
