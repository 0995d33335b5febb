"""Sizes that the options, the gate, the strategies and the forecast must agree on."""

MIN_ROOM = 32
"""With fewer output tokens than this left in the window, a call is not sent."""
MESSAGE = 320
"""The tokens of a reply that another call reads, as in the paper on token budgets."""
MOST_CALLS = 1000
"""For one question. It is far past any real use, and refuses a slip of the finger before it is paid for."""
