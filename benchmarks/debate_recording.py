"""The recorded replies of a real model's debates, and what they come to in each window. Nothing here calls a model.

The file's first line is a `Setup`, and each other line a `RecordedQuestion`.
"""

from dataclasses import dataclass

import msgspec
import numpy as np
from debate_grid import NONE, Played, play_grid, usage_of
from debate_rules import PROBE_SAMPLES, SWEEP_CAPS, SWEEP_SAMPLES, Evidence, probe_revisions
from msgspec import Struct

from thinkroom.core.room import MIN_ROOM
from thinkroom.forecast.probe import Probe
from thinkroom.forecast.reading_simulation import LABEL_TOKENS
from thinkroom.theory import Window


class Setup(Struct):
    """The flags of `debate_record.py`, and the tokens that the debate's template adds to a question."""

    model: str
    system: str | None
    prompt: str | None
    question_last: bool
    sizes: list[int]
    windows: list[int]
    message: int
    cap: int
    g_min: int
    instructions: int


class RecordedReply(Struct):
    code: int
    """0 is right, -1 is no answer, and equal wrong answers to a question have one code."""
    input: int
    output: int
    finish: str
    text: str

    def within(self, cap):
        """The reply as a call with a lower cap would have had it, less its text."""
        return self if self.output <= cap else RecordedReply(NONE, self.input, int(cap), "length", "")


NOT_SENT = RecordedReply(NONE, 0, 0, "no_room", "")


class Round(Struct):
    """A group's revisions, and the window in which they were made."""

    size: int
    window: int | None
    replies: list[RecordedReply]


class RecordedQuestion(Struct):
    id: str
    question: str
    gold: str | list[str]
    drafts: list[RecordedReply]
    """Under the sweep's highest cap. A group of n begins with the first n."""
    probe: list[RecordedReply]
    """The revisions of a plan's probe, on the questions that have any."""
    rounds: list[Round]


@dataclass(frozen=True)
class Recording:
    setup: Setup
    questions: list[RecordedQuestion]

    @classmethod
    def read(cls, path):
        try:
            first, *rest = (line for line in path.read_text("utf-8-sig").split("\n") if line.strip())
            questions = [msgspec.json.decode(line, type=RecordedQuestion) for line in rest]
            return cls(msgspec.json.decode(first, type=Setup), questions)
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise SystemExit(f"{path} is not a file that debate_record.py wrote: {error}") from error

    def write(self, path):
        path.write_bytes(msgspec.json.Encoder().encode_lines([self.setup, *self.questions]))

    @property
    def windows(self):
        setup, prompt = self.setup, np.mean([question.drafts[0].input for question in self.questions])
        return [Window(w, prompt, setup.message, setup.instructions, setup.g_min, setup.cap) for w in setup.windows]

    def drafts(self, at, window):
        """All of a question's drafts, as the window leaves them."""
        return [self._in_window(reply, window) for reply in self.questions[at].drafts]

    def last_replies(self, at, size, window):
        """The replies that a group votes on, as the window leaves them."""
        if size == 1:
            return self.drafts(at, window)[:1]
        by_window = {each.window: each.replies for each in self.questions[at].rounds if each.size == size}
        return [self._in_window(reply, window) for reply in by_window.get(window.tokens, by_window[max(by_window)])]

    def _in_window(self, reply, window):
        room = max(window.tokens - reply.input, window.least_room)
        return NOT_SENT if room < min(window.cap, MIN_ROOM) else reply.within(min(room, window.cap))

    def debate(self, places, size, window):
        """The debates of the questions at these places."""
        drafts = [self.drafts(at, window)[:size] for at in places]
        last = [self.last_replies(at, size, window) for at in places]
        usage = _usage(drafts) + _usage(last) if size > 1 else _usage(drafts)
        return Played(table(drafts, "code"), table(last, "code"), usage)

    def grid(self, places):
        return play_grid(self, places, self.setup.sizes, self.windows)

    def accuracy(self):
        """By questions, sizes and windows. A single call is scored on all the drafts, which is less noisy than one."""
        places = range(len(self.questions))
        accuracy = self.grid(places).debate
        for column, window in enumerate(self.windows if self.setup.sizes[0] == 1 else []):
            accuracy[:, 0, column] = (table([self.drafts(at, window) for at in places], "code") == 0).mean(1)
        return accuracy

    def evidence(self, places):
        """What the rules may buy of these questions. Each is charged for its calls, though they share the drafts."""
        questions, cap = [self.questions[at] for at in places], self.setup.cap
        caps = np.unique(np.ceil(cap * SWEEP_CAPS))
        sweep = [[draft.within(each) for each in caps for draft in q.drafts[:SWEEP_SAMPLES]] for q in questions]
        drafts = [[draft.within(cap) for draft in q.drafts[:PROBE_SAMPLES]] for q in questions]
        revised, probe_usage = [], _usage(drafts)
        for row, question in enumerate(questions):
            revisions = [(reply.code, reply.output, reply.finish == "length") for reply in question.probe]
            revised += probe_revisions(row, [draft.code for draft in drafts[row]], revisions, cap)
            probe_usage[row] += _usage([question.probe])[0]
        grid = self.grid(places)
        return Evidence(
            sizes=self.setup.sizes,
            windows=self.windows,
            credit=grid.debate,
            debate_usage=grid.usage,
            caps=caps,
            sweep=table(sweep, "code").reshape(len(questions), len(caps), -1),
            sweep_usage=_usage(sweep),
            probe=Probe(table(drafts, "code"), table(drafts, "output").astype(float)),
            prompt=table(drafts, "input")[:, 0].astype(float),
            revised=revised,
            probe_usage=probe_usage,
            instructions=self.setup.instructions,
            label=LABEL_TOKENS,
        )


def table(replies, name):
    """One field of some replies, questions by replies."""
    return np.array([[getattr(reply, name) for reply in row] for row in replies])


def _usage(replies):
    return usage_of(table(replies, "input"), table(replies, "output"))
