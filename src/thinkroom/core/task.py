"""How questions are put to a model and how replies are graded."""

import json
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from thinkroom.core.prompt import BARE_TEMPLATE, SET_TEMPLATE, Prompt

JSON_KINDS = ("json", "json:whole")


class Task(Struct, frozen=True):
    """The prompts and the grader, as a plan file stores them. All after `templates` was added in version 2."""

    system: str | None = None
    prompt: str | None = None
    """The template of the first prompt."""
    grader: str = "auto"
    templates: dict[str, str] = {}
    """The user's replacements for the strategies' own prompts, by name."""
    columns: list[str] = []
    """The columns that the prompts name in braces. All other braces stay as they are."""
    schema: dict[str, Any] | None = None
    field: str | None = None
    """The answer is this field of a JSON reply."""
    labels: list[str] = []
    ungraded_fields: list[str] = []
    """Those that the schema asks for and no gold has, such as the model's reasons."""
    kind: str | None = None
    """The built-in kind that does whatever a grader of the user's own leaves out."""
    rubric: str | None = None
    judge: str | None = None
    """The model that scored the probe. It is called only where it is named again."""
    prompts: dict[str, str] = {}
    systems: dict[str, str] = {}
    """Those that the plan chose among, by name. These two were added in version 3."""
    verifier: str | None = None
    """The model that scores each sample, or "custom" for a function, which is not stored. Added in version 4."""
    is_from_replies: bool = False
    """Whether replies showed its kind, as no gold did. `labels` may then lack some. Added in version 4."""

    def worded(self, prompt: str | None, system: str | None) -> "Task":
        """Return the task with those of these names. Its own `prompt` or `system`, if it has one, wins over them."""
        return replace(
            self,
            prompt=self.prompts.get(prompt or "") if self.prompt is None else self.prompt,
            system=self.systems.get(system or "") if self.system is None else self.system,
        )

    @property
    def is_structured(self) -> bool:
        """Whether replies are JSON or tool calls."""
        return self.schema is not None or self.field is not None or (self.kind or self.grader) in JSON_KINDS

    @property
    def takes_whole_replies(self) -> bool:
        """Whether the answer is all of a reply or its JSON, so that no model is told to write "Answer:"."""
        return self.is_structured or (self.kind or self.grader) in ("whole", "assertions")

    @property
    def first_prompt(self) -> Prompt:
        """The words around the bare question."""
        default = None
        as_asked = replace(self, grader="auto") if self.is_from_replies else self  # those replies came before the kind
        if as_asked.takes_whole_replies:
            default = BARE_TEMPLATE
        elif (self.kind or self.grader) == "set":
            default = SET_TEMPLATE
        schema = None if self.schema is None else json.dumps(self.schema, ensure_ascii=False)
        return Prompt(self.system, self.prompt, tuple(self.columns), default, schema)
