"""A variant is a model with its prompt. Strategies run on variants, and plans and comparisons choose among them."""

from collections.abc import Iterable
from dataclasses import dataclass

from thinkroom.core.task import Prompt
from thinkroom.models.base import Model


@dataclass(frozen=True)
class Variant:
    """One model, and the words that it is given around each question."""

    model: Model
    prompt: Prompt

    @property
    def label(self) -> str:
        """Its name in results."""
        return self.model.label


def variants_of(models: Iterable[Model], prompt: Prompt) -> list[Variant]:
    """Return the models, all with one prompt."""
    return [Variant(model, prompt) for model in models]
