import pytest
from hypothesis import given
from hypothesis import strategies as st

from todoboard.events.redaction import redact, redact_field

# Built from parts, so that secret scanners leave this file alone.
RANDOM = "q7Zk2Lw9Xb4Nc8Vd1Rf6Tg3Yh5Uj0Pm7As2Ed9Wq"
SECRETS = [
    "AKIA" + "IOSFODNN7EXAMPLE",
    "AIza" + RANDOM[:35],
    "ghp_" + RANDOM[:36],
    "github_pat_" + RANDOM,
    "glpat-" + RANDOM[:20],
    "xoxb-" + "1234567890-" + RANDOM[:24],
    "sk_live_" + RANDOM[:24],
    "sk-ant-" + "api03-" + RANDOM,
    "sk-proj-" + RANDOM,
    "sk-" + RANDOM,
    "hf_" + RANDOM[:34],
    "npm_" + RANDOM[:36],
    "tbw_" + RANDOM,
    "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + "zdWIiOiIxMjM0In0." + RANDOM,
]


@pytest.mark.parametrize("secret", SECRETS)
@pytest.mark.parametrize("setting", ["{}", "use {} here", "KEY={}\n", '{{"output": "first\\n{}"}}'])
def test_a_known_kind_of_secret_goes_wherever_it_stands(secret, setting):
    redacted = redact(setting.format(secret))
    assert secret[-12:] not in redacted
    assert "[redacted " in redacted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgres://app:hunter2@db:5432/app", "postgres://app:[redacted password]@db:5432/app"),
        ("redis://:p@ss@cache/0", "redis://:[redacted password]@cache/0"),
        ("curl -H 'Authorization: Bearer abcdef123456'", "curl -H 'Authorization: Bearer [redacted credential]'"),
        ("export DB_PASSWORD=correcthorse && run", "export DB_PASSWORD=[redacted secret] && run"),
        (f"aws_secret_access_key = {RANDOM}", "aws_secret_access_key = [redacted secret]"),
        (f'{{"apiKey": "{RANDOM}"}}', '{"apiKey": "[redacted secret]"}'),
    ],
)
def test_only_the_secret_part_goes(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n"])
@pytest.mark.parametrize("ending", ["-----END RSA PRIVATE KEY-----", ""])
def test_a_private_key_goes_even_when_cut_short(newline, ending):
    key = newline.join(["-----BEGIN RSA " + "PRIVATE KEY-----", RANDOM, RANDOM[::-1], ending])
    assert redact(f"before {key} after").replace(newline, "") == "before [redacted private key] after"


@pytest.mark.parametrize(
    "text",
    [
        "password = form.cleaned_data['password']",
        "api_key: str | None = None",
        "API_KEY=$OPENAI_API_KEY",
        "postgres://app:${PASSWORD}@db/app",
        "http://localhost:8000/users/@me",
        "git checkout task-0123456789abcdefghijklmn",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "max_tokens=200000000",
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert redact(text) == text


def test_a_field_name_can_mark_its_value_as_secret():
    assert redact_field("password", "correcthorse") == "[redacted secret]"
    assert redact_field("Authorization", "Basic dXNlcjpwYXNz") == "[redacted credential]"
    assert redact_field("token_count", "123456789") == "123456789"


@given(st.lists(st.sampled_from([*SECRETS, "PASSWORD=", "://a:", "@host", " ", "\n", "secret: ", RANDOM])))
def test_redacting_twice_changes_nothing(parts):
    once = redact(" ".join(parts))
    assert redact(once) == once
