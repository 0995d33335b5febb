"""Plan files of format 1 load whole."""

import json
from pathlib import Path

import pytest

import thinkroom
from tests.release.frozen import FOLDER, assert_holds, read, values_at, without

PLANS = sorted(f"plans/{path.name}" for path in (FOLDER / "plans").iterdir())


@pytest.mark.parametrize("path", PLANS)
def test_a_plan_loads_whole_and_survives_saving(path):
    released = without(read(path), "version")
    plan = thinkroom.Plan.load(path)
    plan.save("saved.json")
    saved = thinkroom.Plan.load("saved.json")

    for now in (plan, plan.to_dict(), saved, saved.to_dict(), json.loads(Path("saved.json").read_text("utf-8"))):
        assert_holds(now, released)
    assert Path(path).read_bytes() == (FOLDER / path).read_bytes()


def test_the_old_plans_have_every_key_as_an_attribute():
    plans = [thinkroom.Plan.load(path) for path in PLANS]
    paths = [path for path in read("surface.json")["keys"]["plan"] if not path.startswith("dry_run.")]

    assert [path for path in paths if not any(values_at(plan, path, attributes=True) for plan in plans)] == []
