from itertools import count

import pytest
from django.core.exceptions import BadRequest
from django.db import connection

from sessions.search import snippets, terms, time_limit, words
from tests.support.events import message


def test_a_query_has_no_more_than_64_words():
    phrases = [f'"{"a " * length}"' for length in (40, 20, 10, 1)]
    assert [len(term.spellings[0]) for term in terms.parse(" ".join(phrases))] == [40, 20]
    assert [len(term.spellings[0]) for term in terms.parse(f'"{"a " * 100}"')] == [64]


@pytest.mark.django_db(transaction=True)
def test_a_statement_that_would_never_end_is_stopped_and_the_connection_goes_on(monkeypatch):
    monkeypatch.setattr(time_limit, "SECONDS", 0.3)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n"
    with connection.cursor() as cursor:
        with pytest.raises(BadRequest), time_limit.TimeLimit().enforced():
            cursor.execute(endless)
        cursor.execute("SELECT 1")
        assert cursor.fetchone() == (1,)


def test_a_search_that_is_out_of_time_says_what_to_do(team, monkeypatch):
    team.send(message("s", "user", "needle"))
    monkeypatch.setattr(time_limit, "SECONDS", 0)
    for answer in (team.client_of(team.owner).get("/search?q=needle"), team.reader().get("/api/v1/sessions?q=needle")):
        assert answer.status_code == 400
        assert "fewer or rarer words" in answer.text


def test_a_page_of_long_texts_reads_only_a_few_of_them_whole(monkeypatch):
    read, fold, ticks = [], words.fold, count()
    monkeypatch.setattr(snippets.time, "thread_time", lambda: next(ticks) * 0.125)
    highlighter = snippets.Highlighter(terms.parse("needle"))
    monkeypatch.setattr(words, "fold", lambda text: read.append(len(text)) or fold(text))
    shown = [highlighter.snippet("hay " * 25_000 + "needle") for _ in range(50)]
    assert [any(piece.is_match for piece in pieces) for pieces in shown] == [True] * 3 + [False] * 47
    assert sum(read) < 6 * 100_000
