"""Counting the simulated votes call by call, and playing a stopping rule on the counts."""

from dataclasses import dataclass, field
from typing import cast

import numpy as np

from thinkroom.core.stopping import GIVE_UP, StopRule
from thinkroom.forecast.probe import NO_ANSWER, Bools, Floats, Ints, SmallInts
from thinkroom.forecast.simulate import SimulatedSamples

_COUNT_TYPE = np.int16
"""It holds the slots and the votes of the largest vote, and is several times quicker to work on than 64 bits."""
_STOP = 0
"""Stands in place of the next batch where a vote ends."""


@dataclass(frozen=True)
class RunningCounts:
    """The state of every simulated vote after each call, under one cap. All arrays are calls by rows."""

    lead: SmallInts
    """The votes of the top answer, less those of the next."""
    earliest_leader: SmallInts
    """The slot of the top answer, or NO_ANSWER. A tie goes to the answer that reached its count first."""
    shortest_leader: SmallInts
    """The same, but a tie goes to the answer whose replies have the fewest tokens in all."""
    spent: Floats
    """The output tokens so far."""
    _state_cache: dict[tuple[int, ...], SmallInts] = field(default_factory=dict)

    def leader(self, shortest_wins: bool) -> SmallInts:
        """Return the slot that would win if the vote stopped after each call, calls by rows."""
        return self.shortest_leader if shortest_wins else self.earliest_leader

    def band(self, edges: tuple[int, ...]) -> SmallInts:
        """Return how many of the edges lie below the mean length of the replies so far, calls by rows."""
        band = np.zeros(self.spent.shape, _COUNT_TYPE)
        for call, spent in enumerate(self.spent):  # one call at a time fits the processor's cache
            mean_tokens = spent / (call + 1)
            for edge in edges:
                band[call] += mean_tokens > edge
        return band

    def play(self, rule: StopRule) -> tuple[Ints, Ints]:
        """Return the calls that each row makes under a rule, and the rounds that they take.

        A round is a batch of calls that go out together, as `StopRule.next_batch` forms them in a run.
        """
        rows = self.lead.shape[1]
        rounds = np.ones(rows, np.int64)
        first_batch = rule.next_batch(0, 0)
        calls = np.full(rows, first_batch)
        if first_batch == rule.calls:
            return calls, rounds

        # A vote can stop only at the end of a batch, so each step plays one whole round of the rows that are left.
        states = self._states(rule.bands)
        next_ends = self._next_ends_by_state(rule)
        active = np.arange(rows)
        played = 1
        batch_end = next_ends.take(states[first_batch - 1])
        while len(goes_on := np.flatnonzero(batch_end != _STOP)):
            active = active.take(goes_on)
            made = batch_end.take(goes_on)
            calls[active] = made
            played += 1
            rounds[active] = played
            batch_end = next_ends.take(states.take((made - 1) * rows + active))
        return calls, rounds

    def _states(self, edges: tuple[int, ...]) -> SmallInts:
        """Return all that a rule goes by after each call, calls by rows, as a flat index into `_next_ends_by_state`."""
        if edges not in self._state_cache:
            depth = len(self.lead)
            states = depth * (len(edges) + 1) * (depth + 2)
            state_type = _COUNT_TYPE if states <= np.iinfo(_COUNT_TYPE).max else np.int32
            call = cast(SmallInts, np.arange(depth, dtype=state_type)[:, None])
            lead = _replaced(self.lead, depth + 1, where=self.earliest_leader == NO_ANSWER)
            self._state_cache[edges] = (call * (len(edges) + 1) + self.band(edges)) * (depth + 2) + lead
        return self._state_cache[edges]

    def _next_ends_by_state(self, rule: StopRule) -> Ints:
        """Return the last call of the next batch, or `_STOP`, calls by bands by leads.

        The leads run from 0 to the depth of the counts, and one more stands for a vote that has no answer yet.
        """
        depth = len(self.lead)
        lead_to_stop = np.array(rule.leads).T[..., None]
        batch_ends = _next_batch_ends(rule)[1:, None]
        goes_on = np.arange(rule.calls + 1) < lead_to_stop

        next_ends = np.full((rule.calls, len(rule.leads), depth + 2), _STOP)
        next_ends[..., : rule.calls + 1] = np.where(goes_on, batch_ends, _STOP)
        before_giving_up = slice(GIVE_UP - 1)
        next_ends[before_giving_up, :, -1] = next_ends[before_giving_up, :, 0]
        return next_ends

    def seconds(self, rule: StopRule, calls: Ints, of_each_call: Floats) -> Floats:
        """Return how long each row waits for the `calls` that `play` gave it: the sum of each round's slowest call."""
        batch_ends = _next_batch_ends(rule)
        batch_end = np.full(len(calls), rule.next_batch(0, 0))
        waited = np.zeros(len(calls))
        slowest = np.zeros(len(calls))
        for made in range(1, int(calls.max()) + 1):
            slowest = np.maximum(slowest, of_each_call[made - 1])
            ends_round = (batch_end == made) & (made <= calls)
            waited += np.where(ends_round, slowest, 0)
            slowest = np.where(ends_round, 0, slowest)
            next_end = batch_ends[made].take(self.lead[made - 1])
            batch_end = np.where(ends_round, next_end, batch_end)
        return waited


def _next_batch_ends(rule: StopRule) -> Ints:
    """Return the last call of the batch that starts after so many calls at such a lead, calls made by leads.

    That is the first call at which some band could stop, if every call until then agreed with the leader. The lead
    would then keep falling short of the number of calls by as much as it does now.
    """
    counts = np.arange(rule.calls + 1)
    later_call = counts[1:, None]
    least_lead_to_stop = np.array(rule.leads).min(0)[:, None]
    could_stop = later_call - counts >= least_lead_to_stop  # later calls by shortfalls
    stopping_call = np.where(could_stop, later_call, rule.calls)
    # Row i becomes the first of those after i calls. No batch follows the last call, so its row is only a filler.
    first_stop = np.minimum.accumulate(stopping_call[::-1])[::-1]
    made = np.minimum(counts, rule.calls - 1)[:, None]
    shortfall = np.maximum(made - counts, 0)
    return np.asarray(first_stop[made, shortfall])


def count_votes(simulated: SimulatedSamples, cap: int | None, calls: int) -> RunningCounts:
    """Count the first `calls` calls of every simulated row."""
    return count_calls(simulated.answers[:calls], simulated.tokens[:calls], simulated.scattered_slot, cap)


def count_calls(uncut_answers: SmallInts, uncut_tokens: Floats, scattered_slot: int, cap: int | None) -> RunningCounts:
    """Count answers, calls by rows. A reply longer than the cap costs the cap, and casts no vote."""
    answers = np.ascontiguousarray(uncut_answers, _COUNT_TYPE)
    tokens = np.ascontiguousarray(uncut_tokens, float)
    if cap:
        answers = _replaced(answers, NO_ANSWER, where=tokens > cap)
        tokens = np.minimum(tokens, cap)

    counts = RunningCounts(
        lead=np.empty_like(answers),
        earliest_leader=np.empty_like(answers),
        shortest_leader=np.empty_like(answers),
        spent=np.empty_like(tokens),
    )
    counter = _Counter(answers.shape[1], scattered_slot)
    for call in range(len(answers)):
        counter.add(answers[call], tokens[call])
        counts.lead[call] = counter.top_votes - counter.runner_up_votes
        counts.earliest_leader[call] = counter.earliest_leader
        counts.shortest_leader[call] = counter.shortest_leader
        counts.spent[call] = counter.spent
    return counts


def _replaced(values: SmallInts, others: SmallInts | int, where: Bools) -> SmallInts:
    """Return `np.where(where, others, values)`. On narrow types, arithmetic is several times quicker than choosing."""
    return np.asarray(values + where * (others - values))


class _Counter:
    """The votes of all rows so far. Its public arrays have one entry for each row."""

    def __init__(self, rows: int, scattered_slot: int) -> None:
        self.top_votes: SmallInts = np.zeros(rows, _COUNT_TYPE)
        self.runner_up_votes: SmallInts = np.zeros(rows, _COUNT_TYPE)
        self.earliest_leader: SmallInts = np.full(rows, NO_ANSWER, _COUNT_TYPE)
        self.shortest_leader: SmallInts = np.full(rows, NO_ANSWER, _COUNT_TYPE)
        self.spent = np.zeros(rows)
        self._shortest_leader_tokens = np.zeros(rows)

        # The votes and tokens of each answer are slots by rows, flattened because one index is faster than two.
        slots = scattered_slot + 1
        self._scattered_slot = scattered_slot
        self._rows = np.arange(rows)
        self._votes = np.zeros(slots * rows, _COUNT_TYPE)
        self._tokens = np.zeros(slots * rows)

    def add(self, answer: SmallInts, tokens: Floats) -> None:
        """Count one more call in every row."""
        rows = len(self._rows)
        answered = answer != NO_ANSWER
        slot = _replaced(answer, self._scattered_slot, where=~answered)
        cell = slot.astype(np.int64) * rows + self._rows
        answer_votes = self._votes[cell] + answered
        answer_tokens = self._tokens[cell] + tokens
        self._votes[cell] = answer_votes
        self._tokens[cell] = answer_tokens
        self.spent += tokens
        # The scattered slot is kept at 0, so that a scattered answer has 1 vote, and no answer has none.
        self._votes[-rows:] = 0
        self._tokens[-rows:] = 0

        leads_alone = answer_votes > self.top_votes
        wins_tie = (answer_votes == self.top_votes) & (answer_tokens < self._shortest_leader_tokens)
        is_shortest_leader = leads_alone | wins_tie
        # An answer that breaks a tie leaves the runner-up at the tied count, which is already recorded.
        runner_up_votes = np.maximum(self.runner_up_votes, answer_votes)
        self.runner_up_votes = _replaced(runner_up_votes, self.runner_up_votes, where=leads_alone)
        self.top_votes = np.maximum(self.top_votes, answer_votes)
        self.earliest_leader = _replaced(self.earliest_leader, answer, where=leads_alone)
        self.shortest_leader = _replaced(self.shortest_leader, answer, where=is_shortest_leader)
        self._shortest_leader_tokens = np.where(is_shortest_leader, answer_tokens, self._shortest_leader_tokens)
