from collections import Counter

import numpy as np
import pytest

from tests.forecast.builders import SCATTERED, simulated_from
from thinkroom.forecast.counting import count_votes
from thinkroom.forecast.probe import NO_ANSWER


def plain_vote(answers, tokens, cap):
    """Return the lead, the winner with ties to the earliest, and the winner with ties to the shortest."""
    votes, lengths, last_vote = Counter(), Counter(), {}
    for call, (answer, length) in enumerate(zip(answers, tokens, strict=True)):
        if answer != NO_ANSWER and length <= cap:
            group = (answer, call if answer == SCATTERED else None)
            votes[group] += 1
            lengths[group] += length
            last_vote[group] = call
    if not votes:
        return 0, NO_ANSWER, NO_ANSWER
    top, runner_up, *_ = [*sorted(votes.values(), reverse=True), 0]
    tied = sorted((group for group in votes if votes[group] == top), key=last_vote.get)
    return top - runner_up, tied[0][0], min(tied, key=lengths.get)[0]


@pytest.mark.parametrize("cap", [None, 6])
def test_running_counts_equal_a_plain_vote_after_every_call(cap):
    rng = np.random.default_rng(0)
    answers, tokens = rng.integers(NO_ANSWER, SCATTERED + 1, (9, 300)), rng.integers(1, 10, (9, 300))
    counts = count_votes(simulated_from(answers, tokens), cap, 9)
    for call, row in np.ndindex(answers.shape):
        lengths = tokens[: call + 1, row]
        found = (counts.lead[call, row], counts.earliest_leader[call, row], counts.shortest_leader[call, row])
        assert found == plain_vote(answers[: call + 1, row], lengths, cap or np.inf)
        assert counts.spent[call, row] == sum(min(length, cap or np.inf) for length in lengths)
