from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from django.db import connection

from sessions.db.prepared import prepared
from sessions.models import Project

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def named_since(names, since):
    return Project.objects.filter(name__in=names, created_at__gte=since, is_demo=False).order_by("name")


@pytest.fixture
def projects(db):
    rows = (Project(name=f"p{number}", created_at=NOON + timedelta(hours=number)) for number in range(9))
    return Project.objects.bulk_create([*rows, Project(name="100% 'quoted' %s", created_at=NOON)])


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8, 512, 513, 2000])
def test_any_number_of_values_gives_the_rows_that_the_orm_would(projects, size):
    names, since = {f"p{number}" for number in range(size)}, NOON + timedelta(hours=size // 3 % 4)
    rows = prepared(named_since)(names, since)
    assert rows == list(named_since(names, since)) != []
    assert rows[0].created_at == since


def test_the_queryset_is_built_once_and_each_call_has_its_own_values(projects):
    built = []

    @prepared
    def find(names):
        built.append(names)
        return Project.objects.filter(name__in=names).values_list("name", flat=True)

    assert [find([project.name]) for project in projects] == [[project.name] for project in projects]
    assert len(built) == 1


def test_a_time_in_another_zone_is_the_same_moment(projects):
    one_o_clock = (NOON + timedelta(hours=1)).astimezone(timezone(timedelta(hours=9)))
    assert prepared(named_since)(["p0", "p1"], one_o_clock) == [projects[1]]


def test_an_empty_collection_costs_no_query(db, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert prepared(named_since)([], NOON) == []


def test_each_thread_reads_through_its_own_connection(transactional_db):
    find, project = prepared(named_since), Project.objects.create(name="p", created_at=NOON)

    def find_and_close():
        try:
            return find(["p"], NOON)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert find(["p"], NOON) == pool.submit(find_and_close).result() == [project]
