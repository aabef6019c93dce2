import random
import tracemalloc
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sessions.models import Passage
from sessions.projections import search
from sessions.projections.rebuild import rebuild
from tests.support.events import ago, call, labels, message, plan, state

WORDS = ["walrus", "pytest", "abridged", "unabridged", "heron", "egret", "stork", "draft", "final", "echoed"]


def story(name):
    run = {"session": name, "call_id": "run", "at": "2026-03-03T10:00:05Z"}
    return [
        labels(name, title="Draft title", at="2026-03-03T10:00:00Z"),
        message(name, "user", "Mend the walrus", at="2026-03-03T10:00:01Z", feed="hook"),
        message(name, "user", "An echoed walrus", at="2026-03-03T10:00:01Z", feed="copy", yields_to="hook"),
        plan(name, "> Count every heron", "Feed the stork", at="2026-03-03T10:00:02Z", call_id="p1"),
        {**run, "type": "tool_call", "tool": "Bash", "input": {"command": "pytest"}, "feed": "hook"},
        {**run, "type": "tool_result", "output": "abridged", "feed": "hook"},
        {**run, "type": "tool_call", "tool": "Bash", "input": {"command": "pytest"}, "feed": "transcript"},
        {**run, "type": "tool_result", "output": "unabridged", "feed": "transcript"},
        plan(name, "x Count every egret", "Feed the stork", at="2026-03-03T10:00:07Z", call_id="p2"),
        labels(name, title="Final title", at="2026-03-03T10:00:09Z"),
    ]


def indexed(results, session):
    return {word: [(each.label, each.at) for each in results(word, session=session.uid)] for word in WORDS}


def words_in_the_index():
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT DISTINCT unnest(tsvector_to_array(lexemes)) FROM board_passage")
        else:
            cursor.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab(main, board_search, row)")
            cursor.execute("SELECT term FROM temp.terms")
        return {word for (word,) in cursor.fetchall()}


def test_a_call_that_two_feeds_reported_is_one_hit_with_the_fuller_output(team, results):
    for event in story("s1"):
        team.send(event)
    counts = {word: len(results(word)) for word in ("pytest", "unabridged", "abridged", "walrus", "stork", "draft")}
    assert counts == {"pytest": 1, "unabridged": 1, "abridged": 0, "walrus": 1, "stork": 1, "draft": 0}


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_delivery_gives_the_same_index(team, results, seed):
    team.send(*story("ordered"))
    events = story("shuffled") * 2
    for event in random.Random(seed).sample(events, len(events)):
        team.send(event)
    assert indexed(results, team.session("shuffled")) == indexed(results, team.session("ordered"))
    assert team.session("shuffled").passages.count() == team.session("ordered").passages.count()


def test_a_rebuild_gives_the_same_index(team, results):
    team.send(*story("s1"))
    before = indexed(results, team.session("s1"))
    rebuild(team.session("s1"))
    assert indexed(results, team.session("s1")) == before
    assert before["walrus"]


def test_deleting_a_session_leaves_no_word_in_the_index(team):
    for event in [*story("s1"), message("s1", "user", "getUserName 登录 " + "z" * 200, agent="helper")]:
        team.send(event)
    assert {"walrus", "user", "登"} <= words_in_the_index()
    team.session("s1").delete()
    assert words_in_the_index() == set()


def stored_index():
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return Path(connection.settings_dict["NAME"]).read_bytes()


@pytest.mark.sqlite_only
@pytest.mark.django_db(transaction=True)
def test_after_a_purge_the_files_hold_no_word_of_a_deleted_session(team, found):
    for turn in range(12):
        team.send(message("kept", "user", f"harmless {turn}"), message("gone", "user", f"Qzleaked{turn}Vxsecret"))
    team.session("gone").delete()
    assert b"vxsecret" in stored_index()
    search.purge()
    assert not any(word in stored_index() for word in (b"vxsecret", b"zleaked"))
    assert found("harmless") == ["kept"]


def index_queries(team, *events):
    with CaptureQueriesContext(connection) as queries:
        team.send(*events)
    return sum("board_passage" in query["sql"] or "board_search" in query["sql"] for query in queries)


def test_a_large_batch_takes_as_few_queries_as_a_small_one(team):
    def batch(size):
        return [each for n in range(size) for each in (call(f"{size}-{n}", "Read", "a"), plan(f"{size}-{n}", "Do"))]

    assert index_queries(team, *batch(30)) == index_queries(team, *batch(1)) <= 3


def test_a_large_batch_is_indexed_whole_without_all_its_words_in_memory(team, results):
    output = " ".join(f"{number:080}" for number in range(1000)) + " egret"
    events = [call("s1", "Read", {"file_path": f"heron{number}"}, output) for number in range(100)]
    team.send(call("s1", "Read", "first"))  # What it imports must not count.
    tracemalloc.start()
    try:
        team.send(*events)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 5 * len(output) * len(events)
    assert team.session("s1").passages.filter(key__startswith=Passage.Kind.CALL).count() == 101
    assert [len(results(f"heron{number} egret")) for number in (0, 50, 99)] == [1, 1, 1]


def test_a_tick_or_a_change_of_state_does_not_touch_the_index(team):
    team.send(plan("s1", "> Do it", at=ago(minutes=1)))
    assert index_queries(team, plan("s1", "x Do it"), state("s1", "idle")) == 0


def test_a_todo_call_is_found_only_if_no_step_came_of_it(team, results):
    team.send(plan("s1", "Feed the stork"), call("s1", "todo_write", {"todos": "{a broken heron"}))
    assert [each.passage.kind for each in results("stork") + results("heron")] == [Passage.Kind.STEP, Passage.Kind.CALL]
