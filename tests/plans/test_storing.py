from datetime import UTC, datetime, timedelta

from todoboard.plans.items import Item, Reading
from todoboard.plans.plan import Plan
from todoboard.plans.revising import revise
from todoboard.plans.storing import data_of, plan_from

LISTS = [
    ["Parse the header", "Write the index", "x" * 5000],
    ["Parse the header", "Deploy", "Write the index"],
    ["Deploy", "Parse the header"],
    [],
    ["Write the index", "Announce it"],
]


def test_each_revision_is_stored_and_read_as_if_converted_whole():
    earlier, data = Plan(), {}
    assert data_of(earlier, earlier, data) == {}
    for minute, texts in enumerate(LISTS):
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=minute)
        plan = revise(earlier, Reading([Item(content=text) for text in texts]), at).plan
        data = data_of(plan, earlier, data)
        assert data == plan.model_dump(mode="json", exclude_defaults=True)
        earlier = plan_from(data)
        assert earlier == plan
    assert len(earlier.steps) > len(earlier.todos)
