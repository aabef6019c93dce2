import pytest


@pytest.fixture
def client(team):
    return team.client_of(team.viewer)


@pytest.fixture
def results(client):
    """The results on a search page, in order."""

    def search(q="", **filters):
        answer = client.get("/search", {"q": q, **filters})
        assert answer.status_code == 200
        return [result for group in answer.context["groups"] for result in group.results]

    return search


@pytest.fixture
def found(results):
    """The names of the sessions on a search page, in order."""
    return lambda q="", **filters: list(dict.fromkeys(each.passage.session.name for each in results(q, **filters)))
