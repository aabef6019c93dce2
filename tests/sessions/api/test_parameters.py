"""Query parameters that a route does not know."""

import pytest

from tests.support.events import labels


@pytest.mark.parametrize(
    ("path", "detail"),
    [
        ("usage?repo=web", "repo: this route has no such parameter. Did you mean `repository`?"),
        ("usage?q=otter", "q: this route has no such parameter. It takes since, until,"),
        ("commits?shas=1234567", "shas: this route has no such parameter. Did you mean `sha`?"),
        ("commits?%00=1", "no such parameter"),
    ],
)
def test_a_new_route_refuses_one(team, path, detail):
    response = team.reader().get(f"/api/v1/{path}")

    assert response.status_code == 422
    assert detail in response.json()["detail"]


def test_the_list_of_sessions_answers_and_names_it(team):
    team.send(labels("s", cwd="/src/web"))

    page = team.reader().get("/api/v1/sessions?repo=other&limit=5").json()

    assert (len(page["items"]), page["ignored"]) == (1, ["repo"])
