"""A file of recorded samples as a model."""

from collections.abc import Iterable

from thinkroom.core.call import Finish, Reply, Request, Usage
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


class Replay(Model):
    """Gives each question's samples in their recorded order. Running out is an error: a reuse would fake agreement."""

    def __init__(self, name: str, questions: Iterable[Question], settings: Settings | None = None) -> None:
        super().__init__(PREFIX + name, settings or Settings())
        self._questions = {str(question.id): question for question in questions}

    def recording(self, question: Question) -> Recording:
        return self._questions[str(question.id)].recording or Recording()

    def replay(self, request: Request, window: int | None = None) -> Reply:
        if request.question is None:
            raise InputError(
                f"{self.label} holds first drafts only, and this strategy needs new replies. Add -m MODEL."
            )
        recording, index, cap = self.recording(request.question), request.sample, request.cap
        if index >= len(recording):
            source = self._questions[str(request.question.id)].source
            raise InputError(
                f"{source} has {len(recording)} samples, and the strategy needs more. "
                "Record more, lower --max-calls or n, or add -m MODEL."
            )
        if window:
            room = window - (recording.input_tokens or 0)
            if room < 1:
                return Reply(finish="no_room", usage=Usage(0, 0))
            cap = min(cap or room, room)
        output = recording.tokens[index] if recording.tokens else None
        if cap and recording.tokens is None:
            raise InputError(f"{self.label} has no tokens[], so a cap or window cannot be applied to it.")
        reason = recording.finish_reasons[index] if recording.finish_reasons else None
        answer = (recording.answers[index] or "") if recording.answers is not None else None
        text = (recording.texts[index] or "") if recording.texts else ""
        finish = _FINISH.get(reason.lower(), "stop") if reason else "stop"
        reply = Reply(text, finish, Usage(recording.input_tokens, output), cap, answer)
        if cap and output is None and (known := [count for count in recording.tokens or () if count is not None]):
            # As in a forecast, the question's mean stands in for a missing count.
            return (
                reply
                if sum(known) <= cap * len(known)
                else Reply("", "length", Usage(recording.input_tokens, cap), cap)
            )
        return reply.within(cap) if cap else reply

    async def complete(self, request: Request) -> Reply:
        return self.replay(request)
