"""A file of recorded samples as a model."""

from collections.abc import Iterable
from copy import copy
from statistics import fmean

from thinkroom.core.call import NOTHING, Finish, Reply, Request, Usage
from thinkroom.core.errors import InputError
from thinkroom.core.question import Question, Recording
from thinkroom.models.base import Model
from thinkroom.models.settings import Settings

PREFIX = "recorded:"
_FINISH: dict[str, Finish] = {
    **dict.fromkeys(("length", "max_tokens", "model_length", "model_context_window_exceeded"), "length"),
    **dict.fromkeys(("refused", "refusal", "content_filter", "safety"), "refused"),
    **dict.fromkeys(("failed", "error"), "failed"),
    "no_room": "no_room",
    "cut_input": "cut_input",
}
"""Providers' words for why a reply ended. Any other word means that it ended by itself."""


class Replay(Model):
    """Gives each question's samples in their recorded order. Running out is an error: a reuse would fake agreement."""

    is_recorded = True

    def __init__(self, name: str, questions: Iterable[Question]) -> None:
        super().__init__(PREFIX + name, Settings())
        self._questions = {str(question.id): question for question in questions}
        self._held_out = 0

    def holding_out_last(self) -> "Replay":
        """Return this model without the last sample of each question."""
        shorter = copy(self)
        shorter._held_out = 1
        return shorter

    def recorded_samples(self, question: Question) -> int:
        recorded = self._questions.get(str(question.id))
        return max(0, len(recorded.recording or ()) - self._held_out) if recorded else 0

    def recorded_grade(self, question: Question, sample: int) -> float | None:
        recording = self._questions[str(question.id)].recording
        return recording.right[sample] if recording and recording.right else None

    def replay(self, request: Request, window: int | None) -> Reply:
        recording = self._recording_for(request)
        cap = request.cap
        if window:
            room = window - (recording.input_tokens or 0)
            if room < 1:
                return Reply(finish="no_room", usage=NOTHING)
            cap = min(cap or room, room)
        reply = _recorded_reply(recording, request.sample, cap)
        if not cap:
            return reply
        if recording.tokens is None:
            raise InputError(f"{self.label} has no tokens[], so a cap or window cannot be applied to it.")
        if reply.usage.output is not None:
            return reply.within(cap)
        # As in a forecast, the question's mean stands in for a missing count.
        known = [count for count in recording.tokens if count is not None]
        if known and fmean(known) > cap:
            return Reply("", "length", Usage(recording.input_tokens, cap), cap, usd=reply.usd)
        return reply

    async def complete(self, request: Request) -> Reply:
        return self.replay(request, request.window)

    def _recording_for(self, request: Request) -> Recording:
        """Return the recording that holds the requested sample."""
        if request.question is None:
            raise InputError(
                f"{self.label} holds first drafts only, and this strategy needs new replies. Add -m MODEL."
            )
        question = self._questions[str(request.question.id)]
        recording = question.recording or Recording()
        if request.sample >= (samples := self.recorded_samples(question)):
            raise InputError(
                f"{question.source} has {samples} samples, and the strategy needs more. "
                "Record more, lower --max-calls or n, or add -m MODEL."
            )
        return recording


def _recorded_reply(recording: Recording, sample: int, cap: int | None) -> Reply:
    """Return one sample of a recording, whole."""
    text = recording.texts[sample] if recording.texts else None
    output = recording.tokens[sample] if recording.tokens else None
    reason = recording.finish_reasons[sample] if recording.finish_reasons else None
    finish = _FINISH.get(reason.lower(), "stop") if reason else "stop"
    answer = None
    if recording.answers is not None:
        answer = recording.answers[sample] or ""
    seconds = recording.seconds[sample] if recording.seconds else None
    score = recording.scores[sample] if recording.scores else None
    usd = recording.usd[sample] if recording.usd else None
    usage = Usage(recording.input_tokens, output)
    return Reply(text or "", finish, usage, cap, answer, seconds=seconds, score=score, usd=usd)
