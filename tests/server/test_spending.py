"""--spend across requests, restarts and servers."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.serving import serving, write_plan
from thinkroom import SpendReached, ThinkroomError
from thinkroom.core.call import Usage
from thinkroom.server.spending import RenewingLimit


def test_a_daily_limit_holds_across_requests_restarts_and_servers_and_renews(server, model, monkeypatch):
    plan = write_plan("vote:n=3,cap=10", model)
    with serving(plan, spend="600/day") as first, serving(plan, spend="600/day") as second:
        with ThreadPoolExecutor(8) as pool:
            statuses = set(pool.map(lambda site: site.post().status_code, [first, second] * 8))
        while first.post().is_success:
            pass
        assert 0 <= first.metric("spend_used") - server.billed / 600 <= 0.0101  # the other may have booked ahead
    assert statuses == {200, 429} and 500 < server.billed <= 600

    with serving(plan, spend="600/day") as restarted:
        refused = restarted.post()
        now = time.time
        monkeypatch.setattr("time.time", lambda: now() + 24 * 60 * 60)
        assert restarted.post().status_code == 200
    assert (refused.json()["error"]["code"], refused.headers["x-should-retry"]) == ("insufficient_quota", "false")
    assert b"What is" not in b"".join(path.read_bytes() for path in Path(".thinkroom").iterdir())


def test_a_request_that_is_passed_through_gets_a_cap_so_that_the_limit_can_hold(server, model):
    with serving(model=model, spend="1usd/day") as site:
        assert [site.post(**body).status_code for body in ({}, {"max_tokens": -1}, {"n": 9})] == [200, 200, 400]
    assert [asked.cap for asked in server.asked] == [4096, 4096]


def test_a_call_that_does_not_fit_holds_no_smaller_one_back():
    async def reserve():
        limit = RenewingLimit("1000", Path())
        in_flight = await limit.reserve("m", None, lambda: 0, 500, False)
        with pytest.raises(SpendReached):
            await limit.reserve("m", None, lambda: 0, 1001, False)
        large = asyncio.create_task(limit.reserve("m", None, lambda: 0, 900, False))
        await asyncio.sleep(0)
        await limit.reserve("m", None, lambda: 0, 10, False)
        limit.settle(in_flight, Usage(0, 50), None)
        await large
        return await limit.used()

    assert asyncio.run(asyncio.wait_for(reserve(), 20)) == pytest.approx(50 + 10 + 900)


def test_calls_in_flight_at_a_kill_count_at_their_worst():
    async def reserve():
        return await RenewingLimit("100/day", Path()).reserve("m", None, lambda: 10, 50, may_shrink=True)

    assert asyncio.run(reserve()).amount == 60
    with pytest.raises(SpendReached):
        asyncio.run(reserve())


def test_a_damaged_count_is_refused_and_not_taken_for_zero():
    Path("spend.db").write_text("not a database, whatever its name says")
    with pytest.raises(ThinkroomError, match=r"spend\.db"):
        RenewingLimit("100/day", Path())
