"""The theory on plain numbers: how many agents or rounds a window has room for, and what a tree of agents yields.

Nothing here calls a model. Shares run from 0 to 1, sizes are in tokens, and a bad number raises `thinkroom.InputError`.
docs/theory.md gives the equations.
"""

from thinkroom.delegation.shapes import best_fan_out, tree_yield
from thinkroom.forecast.error_shares import error_correlation, strongest_error_share
from thinkroom.forecast.gain_curves import CurveScore, GainCurve, fit_gain_curve, gain_curve_intervals, rank_gain_curves
from thinkroom.forecast.groups import Team, best_group_for_budget, best_rounds, best_team
from thinkroom.forecast.synergy import Agent, Group, Window, best_group, collapse_group, fit_sigma, forecast_group

__all__ = [
    "Agent",
    "CurveScore",
    "GainCurve",
    "Group",
    "Team",
    "Window",
    "best_fan_out",
    "best_group",
    "best_group_for_budget",
    "best_rounds",
    "best_team",
    "collapse_group",
    "error_correlation",
    "fit_gain_curve",
    "fit_sigma",
    "forecast_group",
    "gain_curve_intervals",
    "rank_gain_curves",
    "strongest_error_share",
    "tree_yield",
]
