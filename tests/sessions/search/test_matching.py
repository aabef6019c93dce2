import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.events import call, labels, message, plan


def marks(pieces):
    return [piece.text for piece in pieces if piece.is_match]


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("see /home/ada/src/proration.py:12", "src/proration.py", "src/proration.py"),
        ("see src/proration.py", "proration", "proration"),
        ("see C:\\repo\\src\\new_tab.py", "src/new_tab.py", "src\\new_tab.py"),
        ("see src/UserProfile.tsx", "src/userprofile.tsx", "src/UserProfile.tsx"),
        ("call get_user_name()", "user_name", "user_name"),
        ("call get_user_name()", "getUserName", "get_user_name"),
        ("call getUserName()", "user_name", "UserName"),
        ("call getUserName()", "getusername", "getUserName"),
        ("a new HTTPServer", "server", "Server"),
        ("on github", "GitHub", "github"),
        ("import os.path.join", "path.join", "path.join"),
        ("→ un Résumé", "resume", "Résumé"),
        ("a resume", "RÉSUMÉ", "resume"),
        ("re\u0301sume\u0301", "résumé", "résumé"),
        ("die Straße in Łódź", "lodz", "Łódź"),
        ("die Straße", "strasse", "Straße"),
        ("Ошибка сети", "ошибка", "Ошибка"),
        ("请修复登录页面的错误", "登录", "登录"),
        ("请修复登录页面的错误", "错", "错"),
        ("修复login页面", "login", "login"),
        ("データベースを移行", "ベース", "ベース"),
        ("로그인을 수정", "로그인", "로그인"),
        ("ｆｕｌｌ width", "full", "ｆｕｌｌ"),
        ("\x1b[31mFAILED\x1b[0m", "failed", "FAILED"),
        ("the connection\nrefused it", '"connection refused"', "connection refused"),
        ("git push --force", "--force", "force"),
        ("this AND that", "AND", "AND"),
        ("fix the proration", "prorat*", "proration"),
    ],
)
def test_a_query_finds_and_marks(team, results, text, query, marked):
    team.send(message("s1", "assistant", text), message("s2", "assistant", "something else"))
    assert [marks(result.snippet) for result in results(query)] == [[marked]]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("src/tax.py and lib/proration.py", "src/proration.py"),
        ("refused the connection", '"connection refused"'),
        ("录像 登山", "登录"),
        ("proration", "ration"),
        ("retry", "retry webhook"),
        ("retry", "retry OR webhook"),
        ("oneTwo threeFour", '"two three"'),
    ],
)
def test_a_query_does_not_find(team, results, text, query):
    team.send(message("s1", "assistant", text))
    assert results(query) == []


def test_titles_steps_messages_commands_and_output_each_link_to_their_spot(team, results):
    ran = call("s1", "Bash", {"command": "make zebra"}, "an okapi appeared", agent="helper")
    team.send(labels("s1", title="Feed the gnu"), message("s1", "user", "and the yak"), plan("s1", "Wash ibex"), ran)
    session, helper = team.session("s1"), team.session("s1", "helper")
    assert {word: [each.url for each in results(word)] for word in ("gnu", "yak", "ibex", "zebra", "okapi")} == {
        "gnu": [session.get_absolute_url()],
        "yak": [session.url_at(event=2)],
        "ibex": [session.url_at(step=session.plan.steps[0].id)],
        "zebra": [helper.url_at(call=ran["call_id"])],
        "okapi": [helper.url_at(call=ran["call_id"])],
    }


def test_escapes_in_json_output_hide_no_word(team, found):
    team.send(call("s1", "Bash", {"command": "gh pr view"}, "Output:\n" + json.dumps({"body": "one\ntwo 登录 café"})))
    assert found("two 登录 cafe") == ["s1"]


def test_a_phrase_is_found_deep_in_a_long_output(team, results):
    filler = "alpha → omega beta\n" * 20_000
    team.send(call("s1", "Bash", {"command": "make"}, f"{filler}{'é' * 300} then alpha beta at last\n{filler}"))
    (result,) = results('"alpha beta"')
    assert marks(result.snippet) == ["alpha beta"]
    assert len("".join(piece.text for piece in result.snippet)) < 300


def test_two_megabytes_of_distinct_words_and_one_endless_word_are_taken(team, found):
    noise = [" ".join(f"{letter}{number:020}" for number in range(45_000)) for letter in "abc"]
    team.send(call("s1", "Write", {"content": noise[0]}, noise[1] + " finale"), message("s2", "user", "z" * 50_000))
    assert (found("finale"), found("z" * 500)) == (["s1"], ["s2"])


def test_the_snippet_shows_where_the_words_stand_together(team, results):
    team.send(message("s1", "user", "retry first\n" + "filler\n" * 200 + "then retry the webhook"))
    assert marks(results("retry webhook")[0].snippet) == ["retry", "webhook"]


def test_markup_in_a_hit_and_in_the_query_stays_text(team, client):
    team.send(labels("s1", title="<img src=x> tapir"), message("s1", "user", "<script>tapir</script>"))
    html = client.get("/search", {"q": '"><script>tapir'}).text + client.get("/search", {"q": "tapir"}).text
    assert "&lt;script&gt;<mark>tapir</mark>&lt;/script&gt;" in html
    assert "<script>" not in html
    assert "<img src=x>" not in html


SYNTAX = [
    '"',
    "'",
    "*",
    "(",
    ")",
    ":",
    "^",
    "-",
    "&",
    "|",
    "!",
    "\\",
    "%",
    "%s",
    "\0",
    " ",
    "NEAR",
    "NOT",
    "a",
    "abc",
    "登",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(query=st.lists(st.sampled_from(SYNTAX) | st.text(max_size=3), max_size=8).map("".join))
def test_no_query_is_an_error(team, client, query):
    team.send(message("s1", "user", query))
    assert client.get("/search", {"q": query}).status_code == 200
    assert client.get("/sessions", {"file": query, "tool": query, "branch": query}).status_code == 200
    assert team.reader().get("/api/v1/sessions", {"q": query}).status_code == 200


def test_a_query_of_thousands_of_words_is_no_error(team, results):
    team.send(message("s1", "user", "w1"))
    assert results(" ".join(f"w{number}" for number in range(3000))) == []
    assert results("/".join(f"w{number}" for number in range(3000))) == []
