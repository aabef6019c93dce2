import pytest
from django.core.exceptions import ValidationError

from sessions.actions.policy import set_patterns
from sessions.privacy.patterns import MARK, OUT_OF_TIME, Redactor
from tests.sessions.log.helpers import tables_holding, verified
from tests.support.events import call, labels, message, plan


def test_a_pattern_applies_to_every_text_of_its_own_project(team, outsiders):
    set_patterns(team.project, "\n (?i)acme-\\d{4} \r\nzed_[a-z]+\n", team.owner)
    events = [
        labels("s", title="é ACME-1234 ü", tags=["ACME-1234"]),
        message("s", "user", "ACME-1234"),
        plan("s", "Use ACME-1234 and zed_abc"),
        call("s", "Bash", {"ACME-1234": [{"deep": "ACME-1234"}]}, "ACME-1234", data=["ACME-1234", 7]),
    ]
    team.send(*events)
    assert tables_holding("ACME-1234") == set()
    document = team.document("s")
    assert (document["title"], document["todos"][0]["content"]) == (f"é {MARK} ü", f"Use {MARK} and {MARK}")
    assert verified().events == 4
    outsiders.send(*events)
    assert outsiders.document("s")["title"] == "é ACME-1234 ü"


def test_the_log_counts_patterns_and_does_not_quote_them(team):
    set_patterns(team.project, "hunter2", team.owner)
    assert tables_holding("hunter2") == {"board.Policy"}
    assert team.project.log.latest("seq").type == "patterns_set"


@pytest.mark.parametrize(
    ("patterns", "cause"),
    [
        ("ok-1\n(", "Pattern 2 is not RE2"),
        ("a)(b", "not RE2"),
        (r"(x)\1", "not RE2"),
        ("(?<=key)x", "not RE2"),
        ("x*", "ordinary words"),
        (r"\w+", "ordinary words"),
        (r"[a-zA-Q][^-]{900}#", "too slow"),
        ("x" * 301, "longer than"),
        ("x1\n" * 51, "at most 50"),
        ("\\Qabc\nxyz1", "together"),
    ],
)
def test_a_bad_pattern_is_refused_with_the_cause(team, patterns, cause):
    with pytest.raises(ValidationError, match=cause):
        set_patterns(team.project, patterns, team.owner)


def test_a_pattern_that_backtracks_elsewhere_finishes():
    text = "q" * 100_000 + "!"
    assert Redactor("(q+)+#").text(text) == text


def test_text_that_there_is_no_time_to_search_is_hidden():
    # Each of a million matches would read to the end of the text.
    redacted = Redactor("q[^#]*#|q").text("start " + "q" * 1_000_000 + " end")
    assert redacted.startswith("start " + MARK)
    assert redacted.endswith(OUT_OF_TIME)
