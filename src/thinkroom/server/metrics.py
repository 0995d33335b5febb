"""What `/metrics` shows. Labels hold only the names of plans and our own words, never anything of a caller's."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from thinkroom.calls.spend import Meter

SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300)


class Metrics:
    """One server's counts, since it started."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = self._counter("requests", "Requests by their status; 499 is a hang-up.", "status")
        self.abstained = self._counter("abstained", "Answers too doubtful for the plan's precision.")
        self.unanswered = self._counter("unanswered", "Replies in which no answer was found.")
        self.calls = self._counter("calls", "Calls that were paid for.")
        self.tokens = self._counter("tokens", "Tokens of the calls that reported them.")
        self.usd = self._counter("usd", "Dollars of the calls whose cost is known.")
        self.unpriced_calls = self._counter("unpriced_calls", "Calls whose cost is unknown.")
        self.lost_attempts = self._counter("lost_attempts", "Attempts that gave no reply and may have been billed.")
        self.seconds = Histogram(
            "thinkroom_request_seconds", "Time to a whole reply.", ["plan"], buckets=SECONDS, registry=self.registry
        )
        self.open_requests = self._gauge("open_requests", "Requests that are being answered.")
        self.spend_used = self._gauge("spend_used", "The share of --spend that this period has used.")
        self.drift_alarm = self._gauge("drift_alarm", "1 once a signal has left the plan's forecast.", "plan", "signal")

    def _counter(self, name: str, about: str, *labels: str) -> Counter:
        return Counter(f"thinkroom_{name}", about, ["plan", *labels], registry=self.registry)

    def _gauge(self, name: str, about: str, *labels: str) -> Gauge:
        return Gauge(f"thinkroom_{name}", about, labels, registry=self.registry)


class PublishedMeter(Meter):
    """Counts a plan's calls in the metrics as they end, so that those whose callers hung up are counted too."""

    def __init__(self, metrics: Metrics, plan: str) -> None:
        super().__init__()
        self._calls = metrics.calls.labels(plan)
        self._tokens = metrics.tokens.labels(plan)
        self._usd = metrics.usd.labels(plan)
        self._unpriced_calls = metrics.unpriced_calls.labels(plan)
        self._lost_attempts = metrics.lost_attempts.labels(plan)

    def add(self, tokens: int | None, usd: float | None) -> None:
        self._calls.inc()
        if tokens is not None:
            self._tokens.inc(tokens)
        if usd is None:
            self._unpriced_calls.inc()
        else:
            self._usd.inc(usd)

    def add_lost(self) -> None:
        self._lost_attempts.inc()
