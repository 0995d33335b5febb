"""The token-budget theory of a debate (Nguyen, Gupta and Le): each peer adds a vote and takes room to think.

docs/theory.md gives the equations, and says which are the paper's and which are rebuilt.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq, minimize_scalar
from scipy.special import ndtr

from thinkroom.core.errors import InputError
from thinkroom.core.room import MIN_ROOM
from thinkroom.forecast.error_shares import error_correlation, strongest_error_share
from thinkroom.forecast.gain_curves import PARAMETERS, GainCurve, fit_gain_curve
from thinkroom.forecast.jury import vote_accuracy
from thinkroom.forecast.probe import RIGHT, Floats, Probe
from thinkroom.forecast.validation import check_array, check_number, check_positive

_SIZES_SCANNED = 2001
"""The group sizes that are tried before a search narrows in. A scan is needed, as the curves can have kinks."""
_SIGMAS = np.geomspace(0.01, 100, 4001)
"""The values of sigma that a fit tries, in steps of 0.2%."""
_CAP_QUANTILES = np.linspace(0, 1, 17)
"""The quantiles of the right replies' lengths at which a probe's gain curve is measured, so that it rises evenly."""


@dataclass(frozen=True)
class Window:
    """What one call may read plus write, and what takes that up. All are in tokens.

    Args:
        tokens: The size of the window.
        question: The length of the question.
        message: The length of each peer's message. This default, and those of `overhead` and `cap`, are the paper's.
        overhead: The rest of the prompt, such as instructions.
        least_room: The room to think that a call keeps however much it reads.
        cap: The most that a call may write however little it reads.

    Example:
        >>> window = Window(2000, question=128)
        >>> window.room([1, 3, 5]).tolist()
        [1808.0, 1168.0, 528.0]
    """

    tokens: float
    question: float
    message: float = 320
    overhead: float = 64
    least_room: float = MIN_ROOM
    cap: float = 2048

    def __post_init__(self) -> None:
        check_positive(tokens=self.tokens, message=self.message, cap=self.cap)
        check_number("question", self.question, 0)
        check_number("overhead", self.overhead, 0)
        check_number("least_room", self.least_room, 0, self.cap)

    def reading(self, size: ArrayLike) -> Floats:
        """Return the prompt tokens of one agent in a group of each size."""
        peers = check_array("size", size, 1) - 1
        return self.question + self.overhead + peers * self.message

    def room(self, size: ArrayLike) -> Floats:
        """Return the tokens that one agent may write in a group of each size."""
        return np.asarray(np.clip(self.tokens - self.reading(size), self.least_room, self.cap))

    @property
    def largest_group(self) -> float:
        """The size at which only the least room is left; 1 at least."""
        for_messages = self.tokens - self.question - self.overhead - self.least_room
        return max(1.0, 1 + for_messages / self.message)


@dataclass(frozen=True)
class Agent:
    """One model on one task, as measured alone.

    Args:
        curve: Its accuracy as a function of the room to think.
        error_correlation: The correlation between the errors of two of its samples of a question, from 0 to 1.
        strongest_error_share: The share of its errors that fall on a question's commonest wrong answer. One number, or
            one for each group size from 1 up, the last serving all larger groups.

    Example:
        >>> agent = Agent(GainCurve(0.874, 256, 6.9), error_correlation=0.35, strongest_error_share=0.39)
        >>> [round(float(chance), 2) for chance in agent.votes(Window(2000, question=128), size=3)]
        [0.87, 0.05]
    """

    curve: GainCurve
    error_correlation: float
    strongest_error_share: float | Sequence[float]

    def __post_init__(self) -> None:
        if not isinstance(self.curve, GainCurve):
            raise InputError("curve must be a GainCurve, such as GainCurve(0.87, 256, 6.9).")
        check_number("error_correlation", self.error_correlation, 0, 1)
        if check_array("strongest_error_share", self.strongest_error_share, 0, 1).ndim > 1:
            raise InputError("strongest_error_share must be a number, or a list with one for each group size.")

    def votes(self, window: Window, size: ArrayLike) -> tuple[Floats, Floats]:
        """Return the chances of a vote for the right answer and for the strongest wrong one, at each group size."""
        right = self.curve(window.room(size))
        shares = np.atleast_1d(np.asarray(self.strongest_error_share, float))
        sizes_measured = np.arange(1, len(shares) + 1)
        share = np.interp(np.asarray(size, float), sizes_measured, shares)
        return right, share * (1 - right)


@dataclass(frozen=True)
class Group:
    """The forecast of a debate of one size, as `forecast_group` returns it.

    Attributes:
        size: The number of agents.
        room: The tokens that each may write after reading its peers.
        edge: How much likelier one agent is to be right than to give the strongest wrong answer.
        effective_size: The number of independent votes that the group is worth.
        synergy: The edge times the square root of the effective size.
        accuracy: The chance that the group's vote is right. A group of one is as accurate as its agent.
    """

    size: float
    room: float
    edge: float
    effective_size: float
    synergy: float
    accuracy: float


def effective_size(size: ArrayLike, correlation: float) -> Floats:
    """Return the number of independent votes that a group of each size is worth, when its errors are correlated."""
    agents = np.asarray(size, float)
    return np.asarray(agents / (1 + (agents - 1) * correlation))


def group_of(size: float, room: float, right: float, rival: float, correlation: float, sigma: float | None) -> Group:
    """Forecast a group from the chances of a vote for the right answer (`right`) and for its strongest `rival`.

    A size that is not whole lies on the line between its whole neighbours, all with this room.
    """
    edge = right - rival
    independent_votes = float(effective_size(size, correlation))
    synergy = edge * math.sqrt(independent_votes)
    if sigma is None:
        strongest_share = min(1.0, rival / (1 - right)) if right < 1 else 1.0
        neighbours = [math.floor(size), math.ceil(size)]
        accuracies = [vote_accuracy(whole, right, correlation, strongest_share) for whole in neighbours]
    else:
        check_positive(sigma=sigma)
        # The fitted curve is for votes. It could give an agent that is never right up to a half.
        neighbours = [1, 2]
        accuracies = [right, float(ndtr(synergy / sigma)) if right else 0.0]
    return Group(size, room, edge, independent_votes, synergy, float(np.interp(size, neighbours, accuracies)))


def forecast_group(agent: Agent, window: Window, size: float, *, sigma: float | None = None) -> Group:
    """Forecast a debate among copies of one agent.

    Args:
        agent: The model on the task.
        window: The window of each call.
        size: The number of agents, 1 or more. It need not be whole.
        sigma: The scale that turns synergy into accuracy, as from `fit_sigma`. By default the accuracy comes
            from counting the ways in which a vote can go, which needs no such scale.

    Returns:
        The group's room, edge, effective size, synergy and accuracy.

    Example:
        >>> agent = Agent(GainCurve(0.874, 256, 6.9), 0.35, 0.39)
        >>> group = forecast_group(agent, Window(2000, question=128), 5)
        >>> group.room, round(group.synergy, 2), round(group.accuracy, 2)
        (528.0, 1.18, 0.94)
    """
    right, rival = agent.votes(window, check_number("size", size, 1))
    return group_of(size, float(window.room(size)), float(right), float(rival), agent.error_correlation, sigma)


def fit_sigma(synergy: ArrayLike, accuracy: ArrayLike) -> float:
    """Fit the scale that turns synergy into accuracy, by least squares.

    Args:
        synergy: The forecast synergy of some groups of two or more.
        accuracy: The accuracy that was measured for each, from 0 to 1.

    Returns:
        The `sigma` to give to `forecast_group`.

    Example:
        >>> round(fit_sigma(synergy=[0.8, 1.1, -0.4], accuracy=[0.86, 0.93, 0.2]), 2)
        0.63
    """
    synergies = check_array("synergy", synergy, -math.inf)
    measured = check_array("accuracy", accuracy, 0, 1)
    if synergies.shape != measured.shape or not synergies.any():
        raise InputError("Give one accuracy for each synergy, and a synergy that is not 0.")
    forecasts = ndtr(synergies.ravel() / _SIGMAS[:, None])
    squared_error = ((forecasts - measured.ravel()) ** 2).sum(1)
    return float(_SIGMAS[squared_error.argmin()])


def best_group(agent: Agent, window: Window) -> float:
    """Find the group size at which synergy peaks, which is the paper's rule.

    Synergy credits a second agent with a gain that a vote of two does not have. Where the result is below 3, compare
    whole sizes with `forecast_group` before you pay for a group.

    Args:
        agent: The model on the task.
        window: The window of each call.

    Returns:
        The size, as a real number. It is 1 where no group has an edge, or none beats a lone agent.

    Example:
        >>> agent = Agent(GainCurve(0.874, 256, 6.9), 0.35, 0.39)
        >>> round(best_group(agent, Window(2000, question=128)), 2)
        4.91
    """

    def synergy(size: ArrayLike) -> Floats:
        return np.asarray(_edge(agent, window, size) * effective_size(size, agent.error_correlation) ** 0.5)

    sizes = np.linspace(1, window.largest_group, _SIZES_SCANNED)
    synergies = synergy(sizes)
    peak = int(synergies.argmax())
    if synergies[peak] <= max(0, synergies[0]):
        return 1.0

    neighbours = (sizes[max(peak - 1, 0)], sizes[min(peak + 1, len(sizes) - 1)])
    refined = minimize_scalar(lambda size: -float(synergy(size)), bounds=neighbours, method="bounded")
    if -refined.fun > synergies[peak]:
        return float(refined.x)
    return float(sizes[peak])


def collapse_group(agent: Agent, window: Window) -> float | None:
    """Find the group size from which agents have so little room that their votes favour a wrong answer.

    Args:
        agent: The model on the task.
        window: The window of each call.

    Returns:
        The size, as a real number. It is 1 if votes always favour a wrong answer, and None if they never do.

    Example:
        >>> agent = Agent(GainCurve(0.874, 256, 6.9), 0.35, 0.39)
        >>> round(collapse_group(agent, Window(2000, question=128)), 2)
        5.93
    """
    sizes = np.linspace(1, window.largest_group, _SIZES_SCANNED)
    with_edge = np.flatnonzero(_edge(agent, window, sizes) > 0)
    if not len(with_edge):
        return 1.0
    last = with_edge[-1]
    if last == len(sizes) - 1:
        return None
    return float(brentq(lambda size: float(_edge(agent, window, size)), sizes[last], sizes[last + 1]))


def _edge(agent: Agent, window: Window, size: ArrayLike) -> Floats:
    """Return how much likelier a vote for the right answer is than one for its strongest rival, at each size."""
    right, rival = agent.votes(window, size)
    return np.asarray(right - rival)


def closed_form(probe: Probe, question_tokens: float, window: int, message_tokens: float) -> dict[str, float | None]:
    """Return the theory's inputs as a probe measures them, and the two group sizes that follow, by name.

    None stands where the probe does not define a figure, or where the window leaves no room to think.
    """
    correlation = share = None
    if probe.present.any():
        correlation = error_correlation(probe.answers)
        share = strongest_error_share(probe.answers)
    curve = _gain_curve_of(probe)

    best = collapse = None
    sizes_are_usable = 0 <= question_tokens <= window - MIN_ROOM < math.inf and 0 < message_tokens < math.inf
    if sizes_are_usable and curve is not None and correlation is not None and share is not None:
        agent = Agent(curve, max(0.0, correlation), share)
        # The probe says nothing of what more room than its longest reply would bring.
        longest = float(np.max(probe.tokens, where=np.isfinite(probe.tokens), initial=0))
        limits = Window(window, question_tokens, message_tokens, cap=max(MIN_ROOM, longest))
        best = best_group(agent, limits)
        collapse = collapse_group(agent, limits)
    return {
        "error_correlation": correlation,
        "strongest_error_share": share,
        "ceiling": curve.ceiling if curve else None,
        "midpoint": curve.midpoint if curve else None,
        "steepness": curve.steepness if curve else None,
        "best_group": best,
        "collapse_group": collapse,
    }


def _gain_curve_of(probe: Probe) -> GainCurve | None:
    """Fit a Hill curve to a probe, or return None if its right replies have too few different lengths.

    A cap only cuts a sample short, so the samples at hand give the accuracy at every lower cap.
    """
    fewest_caps = len(PARAMETERS["hill"])
    has_length = probe.present & np.isfinite(probe.tokens)
    right_lengths = np.sort(probe.tokens[has_length & (probe.answers == RIGHT)])
    if len(np.unique(right_lengths[right_lengths >= 1])) < fewest_caps:
        return None

    # Two more caps pin the ends of the curve: one that no right reply fits, and one that every reply does.
    ends = [right_lengths[0] / 2, probe.tokens[has_length].max()]
    caps = np.append(np.quantile(right_lengths, _CAP_QUANTILES), ends)
    caps = np.unique(np.maximum(caps, 1))
    if len(caps) < fewest_caps:
        return None
    accuracy = np.searchsorted(right_lengths, caps, side="right") / has_length.sum()
    return fit_gain_curve(caps, accuracy)
