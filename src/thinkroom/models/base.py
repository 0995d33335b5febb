"""What the gate needs from a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from msgspec.structs import replace

from thinkroom.core.call import Fault, Reply, Request, Usage, estimate_tokens
from thinkroom.core.message import Message
from thinkroom.core.question import Question
from thinkroom.models import families
from thinkroom.models.settings import Settings

if TYPE_CHECKING:
    from thinkroom.models.batching import Batching

DEFAULT_CAP = 4096
"""Enough for a worked answer, and low enough that a reply which runs away costs little."""
REASONING_CAP = 16384
"""The default for a model that thinks, since hidden reasoning counts against the cap too."""
MESSAGE_OVERHEAD = 8
"""Tokens that a chat format adds around each message."""
TEMPLATE_OVERHEAD = 48
"""Tokens that a server may add to a whole prompt, such as a default system message."""
ATTACHMENT_TOKENS = 1600
"""An allowance for one image or file, which is about the most that Anthropic counts for an image."""

ScoreBlame = Literal["none", "possible", "likely", "named"]
"""How far an error points to a request for log-probabilities as its cause.

It is `named` if the error mentions them, `likely` for a refusal with no known cause, and `possible` for a server error.
"""


class CallError(Exception):
    """A call gave no reply. `fault` decides what the gate does about it.

    `rate_limit`, `server` and `unreachable` are retried. `lost` is too, but the provider may have billed it (a
    time-out, a dropped connection, an unreadable body). `overflow` and `rejected` fail this call alone, and `fatal`
    stops the command. `queue_full` is a batch with more tokens than the provider lets wait. `cap_reached` and `loop`
    are cut-off replies that were sent as errors. They are samples, and drawing them again would hide them.
    """

    def __init__(self, fault: Fault, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after
        self.score_blame: ScoreBlame = "none"
        self.is_final = False
        """Whether it must not be tried again, whatever its fault."""

    def as_cut_off(self, cap: int | None) -> Reply | None:
        """Return the cut-off reply that this error stands for, if it does. The server gave no count of its prompt."""
        if self.fault not in ("cap_reached", "loop"):
            return None
        return Reply("", "length", Usage(None, cap if self.fault == "cap_reached" else None))


class Model(ABC):
    """One model with its settings. Subclasses make exactly one attempt per call and leave the rest to the gate.

    A model states what it can do in the attributes below, so that no caller needs to know its class.
    """

    provider = ""
    """The part of its name before the slash. It is empty for a function and for recorded samples."""
    concurrency = 8
    """Calls in flight at once, unless the user says otherwise."""
    counts_exactly = False
    """Whether `count` uses the model's own tokenizer."""
    is_recorded = False
    """Whether it replays a file of samples. Such a model costs nothing, and cannot answer a new prompt."""
    takes_schema = False
    """Whether it can be given a schema for its reply apart from the prompt."""
    takes_bodies = False
    """Whether it can send a body in OpenAI's format as it is."""
    has_list_price = False
    """Whether its price can be looked up by its name."""
    official = False
    """Whether it is called at its provider's own address."""
    shown_address = ""
    """Its server's, without any key."""
    caveat: str | None = None
    """Why a later command will not find its replies in the ledger, if it will not."""

    def __init__(self, name: str, settings: Settings, endpoint: str = "") -> None:
        self.name = name
        self.settings = settings
        self.notes: list[str] = []
        """Where it is sent something other than its settings say, as it has no such setting."""
        self.label = self._label()
        self.identity = f"{endpoint} {self.provider}/{name}{settings.sampling()}"
        """All that decides what a prompt's samples look like: the ledger's key."""

    def set_price(self, read: float | None, written: float | None) -> None:
        """Set the dollars per million tokens that it reads and writes."""
        self.settings = replace(self.settings, price_in=read, price_out=written)
        self.label = self._label()

    def may_repeat(self, other: "Model") -> bool:
        """Say whether its sample of some number may be the other's, by the ledger or by a shared seed."""
        return (self.provider, self.name) == (other.provider, other.name)

    def _label(self) -> str:
        """Return its name in results. For a provider's model, that is enough to open it again."""
        return f"{self.provider}/{self.name}{self.settings}" if self.provider else self.name

    @property
    def default_cap(self) -> int:
        """The cap of a call that names none."""
        if self.settings.cap:
            return self.settings.cap
        return max(REASONING_CAP if self.thinks else 0, self.thinking_budget + DEFAULT_CAP)

    @property
    def thinking_budget(self) -> int:
        """The thinking tokens that each request allows, or 0 where it names no number."""
        return self.settings.thinking or 0

    @property
    def thinks(self) -> bool:
        """Whether it reasons before it answers, for a length that it chooses itself."""
        if self.settings.effort is None:
            return not self.settings.thinking and families.thinks_by_default(self.name)
        return self.settings.effort != "none"

    @property
    def takes_temperature(self) -> bool:
        """Whether a temperature can be set, as far as is known."""
        return True

    @property
    def gives_log_probabilities(self) -> bool:
        """Whether its replies may have a score. This turns false once its server has refused to give them."""
        return False

    def is_only_cut_by(self, cap: int) -> bool:
        """Say whether a reply under this cap is just the start of one under a higher cap."""
        return cap > self.thinking_budget

    def has_more_room_than(self, stored: Reply, request: Request) -> bool:
        """Say whether a stored reply was ended by a smaller context than the request would be given now."""
        return False

    def seconds_allowed(self, cap: int) -> float | None:
        """Return the longest that a call with this cap may take, or None if there is no limit."""
        return None

    @property
    def batch_api(self) -> "Batching | None":
        """Its provider's batch API, if there is one."""
        return None

    def recorded_samples(self, question: Question) -> int:
        """Return how many samples of the question it can replay."""
        return 0

    def recorded_grade(self, question: Question, sample: int) -> float | None:
        """Return how a file graded one of its samples, from 0 to 1, or None if it did not."""
        return None

    def replay(self, request: Request, window: int | None) -> Reply:
        """Return the recorded reply to a request, cut to fit the window. Only a model that `is_recorded` has any."""
        raise NotImplementedError

    def prepare_to_serve(self) -> None:
        """Get ready to take a server's calls, which are many and may be streamed. It takes the place of `prepare`."""
        self.prepare()

    def prepare(self) -> None:  # noqa: B027  (most models have nothing to load)
        """Do the slow work that the first call needs, such as importing an SDK. It is run off the event loop."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Send the request, whose cap is always set. Raises CallError."""

    def count(self, text: str) -> int:
        """Return the tokens in a text. It is an estimate that errs high unless `counts_exactly`."""
        return estimate_tokens(text)

    def count_prompt(self, messages: Sequence[Message]) -> int:
        """Return the tokens in a whole prompt, with what the chat format adds."""
        texts = sum(self.count(message.counted_text) + MESSAGE_OVERHEAD for message in messages)
        attachments = sum(message.attachments for message in messages)
        return texts + attachments * ATTACHMENT_TOKENS + TEMPLATE_OVERHEAD

    async def close(self) -> None:  # noqa: B027  (most models hold nothing to close)
        """Release connections. The model may be used again afterwards."""


class CanCall(Protocol):
    """What a strategy or a judge needs of the runtime."""

    @property
    def dry_run(self) -> bool: ...

    async def calls(self, asked: Sequence[tuple[Model, Request]]) -> list[Reply]: ...

    async def room(self, model: Model, request: Request) -> int | None: ...
