"""The words of docs/glossary.md that pages about a task use. A page explains those that appear on it."""

import re
from collections.abc import Iterable, Mapping

TASK_WORDS = {
    "abstain": "To abstain is to mark an answer as too doubtful to use, so that a person can check it.",
    "arm": "An arm is one of the options that are tested against each other.",
    "candidate": "A candidate is one option that was forecast: a strategy with its settings, on one or more models.",
    "cap": "The cap is the most tokens that one call may write. Providers call it max_tokens.",
    "cascade": "A cascade asks a cheap model first, and a more expensive one only when the cheap answer is doubtful.",
    "confidence": "An answer's confidence is the estimated chance that it is right.",
    "coverage": "Coverage is the share of questions on which a plan does not abstain.",
    "debate": "In a debate, several calls each write a draft, read the others' drafts, and answer again.",
    "forecast": "A forecast is what a candidate should do on new questions. It is computed without running it.",
    "judge": "A judge is a model that scores answers in order to measure them. It does not run in production.",
    "knee": "The knee is the point from which more spending starts to buy much less.",
    "ledger": "The ledger is the file that keeps every call that was paid for, so that none is paid for twice.",
    "point": "A point is one percentage point. From 80% to 83% is a gain of 3 points.",
    "precision": "Precision is the accuracy of the answers on which a plan does not abstain.",
    "probe": "The probe is the set of calls that were made to learn how a model behaves on your task.",
    "reading": "In a reading strategy, such as a debate, a call reads what an earlier call wrote.",
    "refine": "To refine is to have one call write a draft, and later calls revise it.",
    "replayed": "A replayed figure is computed from replies that a real model gave earlier.",
    "sample": "A sample is one reply of a model to a question.",
    "variant": "A variant is a model together with one prompt and one system prompt.",
    "vote": "A vote asks the same question several times, and takes the most common answer.",
    "window": "The window is the most tokens that one call may read and write together.",
}
OUTCOME_COLUMNS = {
    "cut off": "The reply reached the cap on output tokens before it had finished.",
    "unparsed": "No answer was found in the reply, or its JSON did not fit the schema.",
    "failed": "The call ended in an error.",
}
"""The meanings of the columns that count the ways to give no answer."""


def words_used(glossary: Mapping[str, str], texts: Iterable[str]) -> dict[str, str]:
    """Return the entries whose word, or its plural, is in one of the texts."""
    used = set(re.findall(r"[a-z]+(?:-[a-z]+)*", " ".join(texts).lower()))
    return {word: meaning for word, meaning in glossary.items() if word in used or f"{word}s" in used}
