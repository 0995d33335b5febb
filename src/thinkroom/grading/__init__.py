"""Grading, in three steps: extract an answer from a reply, group it with equal answers, and score it.

`Grading` takes those steps for a task. Each is done by the task's `AnswerKind`, unless the user's `Grader` or a `Judge`
does it.
"""
