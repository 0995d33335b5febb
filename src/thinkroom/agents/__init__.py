"""Agent logs, what they cost, and what they say about delegation.

Logs pass through these steps:

1. `collect` finds the files, and `readers` has a reader for each format.
2. A reader tells an `AgentBuilder` (`builder`) what an agent did, which yields an `AgentRecord` (`records`).
3. `runs` joins subagents to the agents that started them.
4. `money` prices the runs and replays them with changes, and `estimators` measure the constants of delegation in them.
5. `audit` reports both, and `tree` advises on a new task.

"The paper" is He, "Decomposition Buys Integrity, Not Yield". docs/methods.md says what is taken from it.
"""
