import pytest


@pytest.fixture
def usage(team):
    """The usage API's items by their keys, with the total under None."""

    def get(**query):
        answer = team.reader().get("/api/v1/usage", query)
        assert answer.status_code == 200, answer.content
        return {item.pop("key"): item for item in answer.json()["items"]} | {None: answer.json()["total"]}

    return get


@pytest.fixture
def client(team):
    return team.client_of(team.viewer)
