"""From the options to a site. All that can be wrong with them is found here, before the first request."""

from collections.abc import Sequence
from pathlib import Path

from thinkroom.core.errors import InputError
from thinkroom.core.plan import PlanData
from thinkroom.models import Model
from thinkroom.runtime.declare import File
from thinkroom.runtime.deploy import read_plan
from thinkroom.runtime.deployment import Deployment
from thinkroom.runtime.naming import open_models
from thinkroom.runtime.runtime import Runtime
from thinkroom.server.metrics import Metrics
from thinkroom.server.notices import Notices
from thinkroom.server.options import ServeOptions
from thinkroom.server.pass_through import PassThrough
from thinkroom.server.plan_service import PlanService
from thinkroom.server.record import Record
from thinkroom.server.services import Service, Shared
from thinkroom.server.spending import RenewingLimit

IN_MEMORY_NAME = "plan"
"""The name of a plan that has no file."""


def open_shared(options: ServeOptions) -> Shared:
    """Return the runtime, the record and the rest. The runtime has no ledger, so each request gets fresh samples."""
    notices = Notices()
    runtime = Runtime(None, options.concurrency)
    ledger = Path(options.ledger)
    record = Record(ledger, options.record_limit, notices.warn) if options.record else None
    if options.spend is not None:
        runtime.spend = RenewingLimit(options.spend, ledger.parent)
    return Shared(runtime, record, Metrics(), notices)


def open_services(options: ServeOptions, shared: Shared) -> list[Service]:
    """Return a service for each plan or, where there is none, for each model. Clients, keys and prices are loaded."""
    plans = options.listed_plans
    if not plans and not options.model:
        raise InputError("Name a plan file to serve, or a model with -m to pass requests through to.")
    services: list[Service] = [_plan_service(plan, options, shared) for plan in plans]
    if not plans:
        services = [PassThrough(shared, model) for model in open_models(options.for_plans)]
    names = [service.name for service in services]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two of them would be served as {twice!r}. Give each a name of its own, or serve them apart.")
    for model in models_of(services):
        model.prepare_to_serve()
        shared.runtime.spend.require_price(model.label, shared.runtime.connection(model).price)
    return services


def models_of(services: Sequence[Service]) -> list[Model]:
    """Return each model that the services may call, once."""
    return list(dict.fromkeys(model for service in services for model in service.models))


def _plan_service(plan: PlanData | File, options: ServeOptions, shared: Shared) -> PlanService:
    name = IN_MEMORY_NAME if isinstance(plan, PlanData) else Path(plan).stem
    read = read_plan(plan)
    try:
        deployment = Deployment(read, options.for_plans, shared.runtime)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    for departure in deployment.departures:
        shared.notices.warn(f"{name}: {departure}")
    return PlanService(name, shared, deployment)
