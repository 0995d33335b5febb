"""Sizes that the gate, the strategies and the forecast must agree on."""

MIN_ROOM = 32
"""With fewer output tokens than this left in the window, a call is not sent."""
