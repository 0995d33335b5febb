"""Passing requests through to a model."""

import re

from msgspec import structs

from thinkroom.calls.gate import CallMode
from thinkroom.core.call import MOST_TOKENS, Listener, Request
from thinkroom.core.message import Message
from thinkroom.core.question import Chat, Question
from thinkroom.models import Model
from thinkroom.models.base import ATTACHMENT_TOKENS
from thinkroom.server import asking
from thinkroom.server.asking import Body
from thinkroom.server.completions import Completion, passed_through
from thinkroom.server.errors import ApiError
from thinkroom.server.services import Service, Shared

_DATA_URL = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]+")


class PassThrough(Service):
    """Sends each request to one model as it is, but for the model's name and settings."""

    passes_through = True

    def __init__(self, shared: Shared, model: Model) -> None:
        super().__init__(model.name, f"Pass requests through to {model.label}", shared)
        self.model = model
        self.models = [model]

    async def complete(self, body: Body, listener: Listener | None) -> Completion:
        is_limited = self._shared.runtime.spend.limit is not None
        if is_limited:
            asking.require_one_choice(body, "Its limit on spending is kept one reply at a time.")
            body = asking.without(body, asking.UNCAPPING_FIELDS)
        elif not self.model.takes_bodies:
            asking.require_one_choice(body, "Its model gives one reply.")
        question = self._question_in(body)
        request = self._request(body, question, is_limited)

        async with self._scope(question, CallMode(), listener) as scope:
            (reply,) = await scope.calls([(self.model, request)])
        self._log_failures([(self.model, reply)])
        if reply.finish == "failed":
            raise self._error_for(scope, [reply])
        return passed_through(reply, self.name)

    def _question_in(self, body: Body) -> Question | None:
        """Return the request as a question, or None for one that only the provider can judge."""
        try:
            return asking.question_in(body)
        except ApiError:
            if not self.model.takes_bodies:
                raise
        if self._shared.record:
            self._shared.notices.warn("Some requests are not in OpenAI's usual form. They are sent, but not recorded.")
        return None

    def _request(self, body: Body, question: Question | None, is_limited: bool) -> Request:
        model = self.model
        own_cap = max(body.get("max_tokens") or 0, body.get("max_completion_tokens") or 0, 0)
        needs_cap = is_limited or not model.takes_bodies or model.settings.cap
        cap = own_cap or (model.default_cap if needs_cap else MOST_TOKENS)

        verbatim = asking.without(body, ["stream", asking.COLUMNS])
        if needs_cap or model.settings.cap_field or asking.COLUMNS in body:  # it goes in the field that the model heeds
            verbatim = asking.without(verbatim, ["max_tokens", "max_completion_tokens"])
        chat = question.chat if question else None
        chat = chat or Chat((Message("user", _DATA_URL.sub("x" * ATTACHMENT_TOKENS, str(body))),))  # it is only counted
        request = Request(chat.messages, cap=cap, question=question, fields=chat.fields)
        return structs.replace(request, verbatim=verbatim) if model.takes_bodies else request
