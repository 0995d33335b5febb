"""The words that the pages of `tree` and `audit` use. A page explains those that appear on it."""

AGENT_WORDS = {
    "brief": "A brief is the message with which an agent hands a job to a subagent.",
    "compaction": "A compaction replaces an agent's context with a summary of it.",
    "context": "An agent's context is all the text that it reads on a call.",
    "crossover": "The crossover is the size of task from which two tiers deliver more than one agent at the same cost.",
    "finding": "A finding is one tool result, file or fact.",
    "replayed": "A replayed saving is found by pricing the logged calls again with one thing changed.",
    "run": "A run is one session of an agent, together with its subagents.",
    "subagent": "A subagent is an agent that does a job for another, in a context of its own, and reports back.",
    "tier": "A tier is one level of agents. One agent alone is one tier, and an agent with subagents makes two.",
}
