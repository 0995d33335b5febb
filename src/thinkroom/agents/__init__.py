"""Agent logs, and what they say about delegation.

Logs pass through these steps:

1. `collect` finds the files, and `readers` has a reader for each format.
2. A reader tells an `AgentBuilder` (`builder`) what an agent did, which yields an `AgentRecord` (`records`).
3. `runs` joins subagents to the agents that started them.
4. `estimators` measure the constants of delegation in the runs.
5. `audit` judges the runs by those constants, and `tree` advises on a new task.

"The paper" is He, "Decomposition Buys Integrity, Not Yield". docs/methods.md says what is taken from it.
"""
