import pytest
from hypothesis import given
from hypothesis import strategies as st

from todoboard.events.cleaning import clean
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


PASSWORDS = [
    ("Server=db;User ID=admin;Password={};", "Madeup#4711"),
    ("Server=db;User ID=admin;Password={};Pooling=true", "Wint3r.Made.Up.2026"),
    ("Server=db; Password={}", "my.dog.rex"),
    ("Server=db;Uid=sa;Pwd={};", "a(b&c)"),
    ('"Password={};Host=db"', "password"),
    ("Password={}", "abc"),
    ("Server = db; User ID = admin; Password = {};", "a.b"),
    ('"Password = {}; Data Source = db"', "tiger"),
    ("Driver=x;Uid=sa; PWD = {}", "t!ger"),
    ("Driver={{ODBC Driver 18}};Uid=sa;Pwd={};Encrypt=yes", "{semi;colon}"),
    ("Server=db;Password={};", "{bra}}ce d}"),
    ("Server=db;Password={}", "{hunter2}"),
    ("Password={}", "{p@ssw0rd}"),
    ("DB_PASSWORD={} make run", "pw1"),
    ("host=db password={} dbname=shop", "tiger"),
    ("login failed (password={}), retrying", "hunter2"),
    ("jdbc:mysql://db/shop?user=a&password={}&ssl=true", "tiger"),
    ("connect(password='{}')", "two words"),
    ("db:\n  password: {}\n", "Wint3r.Made"),
    ('{{\\"password\\": \\"{}\\"}}', "hunter2"),
    ("mysql --password {} shop", "tiger"),
    ("mysql --password={} shop", "tiger"),
    ("mysql --Password \t {} shop", "tiger"),
    ("mysql --password \\\n  {} shop", "tiger"),
    ("login --admin-password '{}' && ls", "two words"),
    ("vault login --token {}; ls", "s.abc"),
    ('deploy --api-key "{}"', "abc"),
]


@pytest.mark.parametrize(("setting", "password"), PASSWORDS)
def test_a_password_goes_however_short_or_dotted(setting, password):
    redacted = redact(setting.format(password))
    assert redacted == setting.format("[redacted secret]") == redact(redacted)


@pytest.mark.parametrize(
    "text",
    [
        "password = form.password",
        "User(name=name, password=form.password)",
        "connect(host=host, password=secret, port=1)",
        "login(password=password1)",
        "    password=args.password\n)",
        "def login(password=None):",
        "password=os.environ.get('PW')",
        "password = base64.b64decode(x)",
        "if password==other:",
        "password=>hash(password)",
        "new Login { Password=model.Password, Name=n }",
        "a.name=b.name;a.password=b.password;",
        '"Server=db;Password=" + password + ";"',
        'f"Server=db;Password={password};"',
        'f"Server=db;Pwd={secret};Uid={user}"',
        "f\"Server=db;Password={os.environ['DB_PW2']};\"",
        '$"Server={host};Password={config.Password2Fa()};"',
        '"Server={0};Password={1};"',
        "Server=db;Password={{ db_password }};",
        "Server=db;Password={your_password_here};",
        "<Login password={value1} onChange={set} />",
        "<Login password={shown ? a1 : b} />",
        "new Login { Password = dto.Secret, Name = n }",
        "user = a.b; password = a.c; next()",
        "host = cfg.host; password = cfg.password;",
        "host = env(1); password = read(file);",
        "host = h; password = null;",
        'password=""',
        'password=f"{prefix}-x"',
        "PASSWORD=...",
        "PWD=/srv/shop",
        "password: at least 8 characters",
        "deploy --token $TOKEN",
        'deploy --token "$(cat token)" --password <yours>',
        "docker login --password-stdin --username me",
        "psql --no-password shop",
        "mysql --password --host db",
        "usage: login [--token TOKEN] [--password PASSWORD]",
        "  --token string   Bearer token",
        "Pass the --token flag, or --password if you have none.",
        'parser.add_argument("--token", help="The token")',
    ],
)
def test_code_and_prose_about_passwords_stay_readable(text):
    assert redact(text) == text


def test_secrets_go_from_lists_of_arguments_and_of_lines():
    assert clean(["login", "--token", "abc", "--password", "$PW"])[2:] == ["[redacted secret]", "--password", "$PW"]
    assert clean({"password": "abc"}) == {"password": "[redacted secret]"}
    lines = ["+-----BEGIN " + "PRIVATE KEY-----", f"+{RANDOM}", "+AB==", "+-----END PRIVATE KEY-----", "+after"]
    assert clean(lines) == [lines[0], *["+[redacted private key]"] * 2, *lines[3:]] == clean(clean(lines))
    assert RANDOM not in redact("-----BEGIN " + f"PRIVATE KEY-----\n-{RANDOM}\n-{RANDOM}")


PIECES = ["Password=", "password: ", "--token ", "?password=", ";", " ", "'", '"', ")", "a.b", "x1y2", "\n", "[", "="]
PIECES += ["Password = ", "Server=", "Pwd=", "{", "}"]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_redacting_passwords_twice_changes_nothing(parts):
    once = redact("".join(parts))
    assert redact(once) == once
