import pytest
from django.apps import apps
from django.db import models

from sessions.db.rows import Row
from sessions.models import AgentSession, TodoSnapshot, ToolCall

ROWS = [model for model in apps.get_models() if issubclass(model, Row)]


def state_of(row):
    random = ("_state", "uid", "received_at", "started_at", "updated_at")
    return {name: value for name, value in vars(row).items() if name not in random}, row._state.fields_cache


def by_django(model, /, *args, **kwargs):
    row = model.__new__(model)
    models.Model.__init__(row, *args, **kwargs)
    return row


@pytest.mark.parametrize("model", ROWS)
def test_a_row_is_built_as_django_builds_it(model):
    fields = model._meta.fields
    related = {field.name: field.related_model(pk=7) for field in fields if field.is_relation}
    for kwargs in ({}, related, {field.attname: 7 for field in fields}, {"pk": 7}):
        assert state_of(model(**kwargs)) == state_of(by_django(model, **kwargs))
    for args in (range(len(fields)), [1], [models.DEFERRED] * len(fields)):
        assert state_of(model(*args)) == state_of(by_django(model, *args))


def test_rows_share_no_default_that_can_change():
    first, second = AgentSession(), AgentSession()
    assert first.uid != second.uid
    assert first.plan_data is not second.plan_data


def test_both_sides_of_a_one_to_one_relation_know_each_other():
    call = ToolCall(pk=1)
    assert TodoSnapshot(call=call) is call.snapshot


def test_an_unknown_field_is_refused():
    with pytest.raises(TypeError, match="titel"):
        AgentSession(titel="A")
