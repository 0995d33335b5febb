"""The prompts of the strategies that read. Users replace them by name."""

from collections.abc import Mapping

from thinkroom.core.errors import InputError

TEMPLATES = {
    "debate": (
        "{question}\n\nOther solvers replied as follows.\n\n{peers}\n\n"
        'Check their reasoning, solve the problem yourself, and give your final answer after "Answer:".'
    ),
    "refine": (
        "{question}\n\nYou wrote these drafts, oldest first.\n\n{drafts}\n\n"
        'Look for mistakes in them, then write a better solution and give the final answer after "Answer:".'
    ),
    "feedback": (
        "{question}\n\nDo not solve this yet. Here is a draft solution.\n\n{draft}\n\n"
        "Check the draft step by step. Name each mistake, or say that you found none."
    ),
    "revise": (
        "{question}\n\nDraft solution:\n{draft}\n\n"
        "A grader's feedback on the draft, which may be wrong:\n{feedback}\n\n"
        'Weigh the feedback, then write the solution and give the final answer after "Answer:".'
    ),
    "finish": (
        '{question}\n\nThis working was cut off:\n{draft}\n\nStop working. Reply with "Answer:" and your best answer.'
    ),
}
"""`{question}` is the whole first prompt. A debate prompt may also hold `{own}`, the agent's last reply."""
_IN_OWN_FORM = "in just the form that the request asks for"
OWN_FORM_TEMPLATES = TEMPLATES | {
    "debate": (
        "{question}\n\nOthers replied as follows.\n\n{peers}\n\n"
        f"Check their replies, then give your own {_IN_OWN_FORM}."
    ),
    "refine": (
        "{question}\n\nYou wrote these drafts, oldest first.\n\n{drafts}\n\n"
        f"Look for mistakes in them, then give a better reply {_IN_OWN_FORM}."
    ),
    "revise": (
        "{question}\n\nDraft reply:\n{draft}\n\nA grader's feedback on the draft, which may be wrong:\n{feedback}\n\n"
        f"Weigh the feedback, then give your reply {_IN_OWN_FORM}."
    ),
    "finish": f"{{question}}\n\nThis reply was cut off:\n{{draft}}\n\nGive a short one at once, {_IN_OWN_FORM}.",
}
"""The same for a request of the user's own, or for JSON or a whole text, where "Answer:" would spoil the reply."""
_NEEDS = {"debate": "{peers}", "refine": "{drafts}", "feedback": "{draft}", "revise": "{feedback}", "finish": "{draft}"}
"""The field that each template must hold, besides `{question}`."""


def check_templates(templates: Mapping[str, str]) -> None:
    """Raise InputError for a user's template that has an unknown name, or lacks a field."""
    for name, template in templates.items():
        if name not in TEMPLATES:
            raise InputError(f"There is no template {name!r}. The templates are {', '.join(TEMPLATES)}.")
        if missing := [field for field in ("{question}", _NEEDS[name]) if field not in template]:
            raise InputError(f"The {name} template has no {missing[0]} in it. Put that where it belongs.")
