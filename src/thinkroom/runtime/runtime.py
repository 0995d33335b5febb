"""The runtime: all that outlasts one command or request."""

from thinkroom.calls.connection import Connection
from thinkroom.calls.database import Database
from thinkroom.calls.flights import Flights
from thinkroom.calls.spend import Meter, SpendLimit
from thinkroom.core.amount import parse_amount
from thinkroom.models import Model


class Runtime:
    """Owns models, their connections and limits, and the ledger. It knows no plan, and is used from one event loop.

    Work is done in a `Scope`, and any number of scopes may share a runtime.

    Args:
        database: The ledger's. With None, nothing is stored and each scope gets fresh samples.
        concurrency: The calls in flight for each model, over all scopes. None is each model's own default.
        spend: A limit on what all scopes spend together.
    """

    def __init__(
        self, database: Database | None, concurrency: int | None = None, spend: str | float | None = None
    ) -> None:
        self.database = database
        self.sources: list[Database] = []
        """Other ledgers, whose replies are reused and which are never written."""
        self.concurrency = concurrency
        self.spend = spend_limit(spend)
        self.meter = Meter()
        self.flights = Flights()
        self._models: dict[tuple[str, str], Model] = {}
        self._connections: dict[Model, Connection] = {}

    def shared(self, model: Model) -> Model:
        """Return the first model that was given here with this name and address, so that plans share its limits."""
        return self._models.setdefault((model.label, model.identity), model)

    def connection(self, model: Model) -> Connection:
        """Return the model's connection, which is kept until the runtime is closed."""
        if model not in self._connections:
            self._connections[model] = Connection(model, self.concurrency)
        return self._connections[model]

    async def close(self, grace: float = 0) -> None:
        """Give calls in flight so many seconds to end, then let go of every connection and of the ledger."""
        await self.flights.close(grace)
        for model in self._connections:
            await model.close()
        for database in filter(None, [self.database, *self.sources]):
            await database.aclose()


def spend_limit(spend: str | float | None) -> SpendLimit:
    """Return the limit for an amount as a user gave it. None allows any spending."""
    return SpendLimit(None if spend is None else parse_amount(spend, "--spend"))
