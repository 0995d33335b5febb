"""The token-budget theory of a debate (Nguyen, Gupta and Le): each peer adds a vote and takes room to think."""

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
from thinkroom.forecast.gain_curves import GainCurve, fit_gain_curve
from thinkroom.forecast.numbers import array, positive, within
from thinkroom.forecast.probe import RIGHT, Floats, Probe


@dataclass(frozen=True)
class Window:
    """What one call may read plus write, and what takes it up. All in tokens; the defaults are the paper's."""

    tokens: float
    question: float
    message: float = 320
    overhead: float = 64
    least_room: float = MIN_ROOM
    cap: float = 2048

    def __post_init__(self) -> None:
        positive(tokens=self.tokens, message=self.message, cap=self.cap)
        within("question", self.question, 0)
        within("overhead", self.overhead, 0)
        within("least_room", self.least_room, 0, self.cap)

    def reading(self, size: ArrayLike) -> Floats:
        """The prompt of one agent in a group of this size."""
        return self.question + self.overhead + (array("size", size, 1) - 1) * self.message

    def room(self, size: ArrayLike) -> Floats:
        return np.asarray(np.clip(self.tokens - self.reading(size), self.least_room, self.cap))

    @property
    def largest_group(self) -> float:
        """The size at which only the least room is left; 1 at least."""
        return max(1.0, 1 + (self.tokens - self.question - self.overhead - self.least_room) / self.message)


@dataclass(frozen=True)
class Agent:
    """One model on one task, as measured alone."""

    curve: GainCurve
    error_correlation: float
    strongest_error_share: float | Sequence[float]
    """One number, or one for each group size from 1 up, the last serving all larger groups."""

    def __post_init__(self) -> None:
        if not isinstance(self.curve, GainCurve):
            raise InputError("curve must be a GainCurve, such as GainCurve(0.87, 256, 6.9).")
        within("error_correlation", self.error_correlation, 0, 1)
        if array("strongest_error_share", self.strongest_error_share, 0, 1).ndim > 1:
            raise InputError("strongest_error_share must be a number, or a list with one for each group size.")

    def votes(self, window: Window, size: ArrayLike) -> tuple[Floats, Floats]:
        """The chances of a vote for the right answer and for the strongest wrong one."""
        right, shares = self.curve(window.room(size)), np.atleast_1d(np.asarray(self.strongest_error_share, float))
        return right, np.interp(np.asarray(size, float), np.arange(len(shares)) + 1, shares) * (1 - right)


@dataclass(frozen=True)
class Group:
    size: float
    room: float
    edge: float
    """How much likelier one agent is to be right than to give the strongest wrong answer."""
    effective_size: float
    """The independent votes that the group is worth."""
    synergy: float
    accuracy: float


def effective_size(size: ArrayLike, correlation: float) -> Floats:
    agents = np.asarray(size, float)
    return np.asarray(agents / (1 + (agents - 1) * correlation))


def group_of(size: float, room: float, right: float, rival: float, correlation: float, sigma: float | None) -> Group:
    """A vote adds 1, -1 or 0 to the margin; the derived `sigma` is the standard deviation of that."""
    edge, effective = right - rival, float(effective_size(size, correlation))
    if sigma is None:
        sigma = math.sqrt(max(right + rival - edge**2, 1e-12))
    positive(sigma=sigma)
    synergy = edge * math.sqrt(effective)
    return Group(size, room, edge, effective, synergy, float(ndtr(synergy / sigma)) if right else 0.0)


def forecast_group(agent: Agent, window: Window, size: float, *, sigma: float | None = None) -> Group:
    """A debate of `size` agents. Without `sigma`, it is derived from the variance of the vote margin."""
    right, rival = agent.votes(window, within("size", size, 1))
    return group_of(size, float(window.room(size)), float(right), float(rival), agent.error_correlation, sigma)


def fit_sigma(synergy: ArrayLike, accuracy: ArrayLike) -> float:
    """The `sigma` with which groups of these synergies come closest to their measured accuracies."""
    index, seen = array("synergy", synergy, -math.inf), array("accuracy", accuracy, 0, 1)
    if index.shape != seen.shape or not index.any():
        raise InputError("Give one accuracy for each synergy, and a synergy that is not 0.")
    grid = np.geomspace(0.01, 100, 4001)
    return float(grid[((ndtr(index.ravel() / grid[:, None]) - seen.ravel()) ** 2).sum(1).argmin()])


def best_group(agent: Agent, window: Window) -> float:
    """The size, as a real number, at which synergy peaks; 1 where no group has an edge."""

    def synergy(size: ArrayLike) -> Floats:
        return np.asarray(
            np.subtract(*agent.votes(window, size)) * effective_size(size, agent.error_correlation) ** 0.5
        )

    sizes = np.linspace(1, window.largest_group, 2001)
    values = synergy(sizes)
    peak = int(values.argmax())
    if values[peak] <= max(0, values[0]):
        return 1.0
    near = (sizes[max(peak - 1, 0)], sizes[min(peak + 1, len(sizes) - 1)])
    finer = minimize_scalar(lambda size: -float(synergy(size)), bounds=near, method="bounded")
    return float(finer.x if -finer.fun > values[peak] else sizes[peak])


def collapse_group(agent: Agent, window: Window) -> float | None:
    """The size from which votes favour a wrong answer: 1 if they always do, None if they never do."""

    def edge(size: ArrayLike) -> Floats:
        return np.asarray(np.subtract(*agent.votes(window, size)))

    sizes = np.linspace(1, window.largest_group, 2001)
    (ahead,) = np.nonzero(edge(sizes) > 0)
    if not len(ahead):
        return 1.0
    if ahead[-1] == len(sizes) - 1:
        return None
    return float(brentq(lambda size: float(edge(size)), sizes[ahead[-1]], sizes[ahead[-1] + 1]))


def closed_form(probe: Probe, question_tokens: float, window: int, message_tokens: float) -> dict[str, float | None]:
    """The theory's figures for a probe. None stands where the probe does not define one."""
    sampled = bool(probe.present.any())
    correlation = error_correlation(probe.answers) if sampled else None
    share = strongest_error_share(probe.answers) if sampled else None
    curve, best, collapse = _own_curve(probe), None, None
    sized = 0 <= question_tokens <= window - MIN_ROOM < math.inf and 0 < message_tokens < math.inf
    if curve and correlation is not None and share is not None and sized:
        agent = Agent(curve, max(0.0, correlation), share)
        longest = max(MIN_ROOM, float(np.nanmax(probe.tokens, where=np.isfinite(probe.tokens), initial=0)))
        limits = Window(window, question_tokens, message_tokens, cap=longest)
        best, collapse = best_group(agent, limits), collapse_group(agent, limits)
    return {
        "error_correlation": correlation,
        "strongest_error_share": share,
        "ceiling": curve.ceiling if curve else None,
        "midpoint": curve.midpoint if curve else None,
        "steepness": curve.steepness if curve else None,
        "best_group": best,
        "collapse_group": collapse,
    }


def _own_curve(probe: Probe) -> GainCurve | None:
    """A cap only cuts a sample short, so the samples at hand give the accuracy at every lower cap."""
    known = probe.present & np.isfinite(probe.tokens)
    lengths = np.sort(probe.tokens[known & (probe.answers == RIGHT)])
    if len(np.unique(lengths[lengths >= 1])) < 3:
        return None
    caps = np.append(np.quantile(lengths, np.linspace(0, 1, 17)), [lengths[0] / 2, probe.tokens[known].max()])
    caps = np.unique(np.maximum(caps, 1))
    return fit_gain_curve(caps, np.searchsorted(lengths, caps, side="right") / known.sum()) if len(caps) > 2 else None
