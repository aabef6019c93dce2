"""The demo's dozen agents. Their repositories and results are made up."""

from sessions.demo.script import Script

MINUTE = 60

_FAILING = """\
FAILED tests/test_login.py::test_rejects_outside_redirect
FAILED tests/test_login.py::test_keeps_query_string
FAILED tests/test_login.py::test_keeps_fragment
3 failed, 40 passed in 93.71s"""


def all_scripts() -> list[Script]:
    """The scripts of all the demo's agents."""
    return [*_waiting(), *_working(), *_finished()]


def _waiting() -> list[Script]:
    flaky = (
        Script("Fix flaky DNS check", "infra/dns", "codex", starts=-5 * MINUTE, pace=20)
        .prompt("The DNS check fails now and then. Find out why, and fix it.")
        .plan("Reproduce the failure", "Fix the resolver setting", "Run the check again")
    )
    for _ in range(6):
        flaky.run("make check-dns", "dig: connection refused\nmake: *** [check-dns] Error 9", exit_code=2)
    return [
        Script("Choose refund policy", "billing/refunds", "claude-code", starts=-47 * MINUTE, pace=25)
        .prompt("Add refunds for cancelled orders.")
        .plan("Read the order model", "Decide where the money goes", "Add the refund endpoint")
        .read("orders/models.py")
        .advance()
        .wait("question", "Refund to the card, or as store credit?"),
        Script("Purge stale index shards", "search/main", "claude-code", starts=-4 * MINUTE, pace=15)
        .prompt("The search disk is nearly full. Clear out what we no longer use.")
        .plan("Find unused shards", "Delete them")
        .run("du -sh shards/*", "41G\tshards/live\n212G\tshards/old")
        .advance()
        .wait("permission", "rm -rf shards/old"),
        flaky,
    ]


def _working() -> list[Script]:
    return [
        Script("Retry failed webhooks", "billing/retry-hooks", "claude-code", starts=-62, pace=9)
        .prompt("Webhooks that fail are lost. Retry them with backoff.")
        .plan("Read the delivery code", "Add backoff to the sender", "Write retry tests", "Run the test suite")
        .read("hooks/sender.py", "hooks/models.py")
        .advance()
        .edit("hooks/sender.py", "post(hook)", "retry(post, hook, waits=BACKOFF)")
        .advance()
        .delegate("Find the senders' tests", "tests/test_sender.py", "tests/test_hooks.py", "tests/conftest.py")
        .edit("tests/test_retry.py", "", "def test_retries_after_a_timeout(): ...")
        .advance()
        .run("pytest -q", "128 passed in 31.20s", seconds=31)
        .advance()
        .say("Failed webhooks are now retried five times, with backoff.")
        .finish_turn(),
        Script("Add facet counts", "search/facets", "codex", starts=-58, pace=6)
        .prompt("Show how many results each filter would leave.")
        .plan("Profile the query", "Add the aggregation", "Cache hot facets", "Run lint and tests")
        .run("cargo bench query", "query/plain  time: [11.8 ms 12.0 ms 12.3 ms]", seconds=12)
        .advance()
        .edit("src/facets.rs", "todo!()", "counts.entry(facet).or_default()")
        .run("cargo bench facets", "facets/all  time: [14.1 ms 14.4 ms 14.9 ms]", seconds=70)
        .advance()
        .edit("src/cache.rs", "None", "self.hot.get(&facet).copied()")
        .advance()
        .run("cargo clippy && cargo test", "test result: ok. 61 passed; 0 failed; 0 ignored", seconds=90)
        .advance()
        .end(),
        Script("Export ledger as CSV", "billing/main", "lovia", starts=-66, pace=11)
        .prompt("Let accountants download the ledger as CSV, safe to open in a spreadsheet.")
        .plan("Design the columns", "Stream the rows", "Escape formulas", "Add the button", "Run the tests")
        .read("ledger/models.py")
        .advance()
        .edit("ledger/export.py", "return rows", "yield from rows")
        .advance(dropping="Escape formulas")
        .edit("templates/ledger.html", "</header>", '<a href="export.csv">Export</a></header>')
        .read("templates/base.html", "static/ledger.css")
        .advance()
        .run("pytest tests/ledger", "17 passed in 48.02s", seconds=48)
        .advance()
        .wait("question", "Should the export include voided entries?"),
        Script("Lazy-load images", "web/perf", "gemini-cli", starts=-24, pace=4)
        .prompt("The gallery loads every image at once. Load them as they scroll into view.")
        .read("src/Gallery.tsx")
        .run('grep -rn "<img" src/', "src/Gallery.tsx:41:  <img src={photo.url} />", seconds=0.2)
        .edit("src/Gallery.tsx", "<img src", '<img loading="lazy" src')
        .run("npm run build", "✓ built in 2m 58s", seconds=178)
        .say("Images below the fold now load on demand.")
        .finish_turn(),
    ]


def _finished() -> list[Script]:
    return [
        Script("Fix login redirect", "web/fix-login", "claude-code", starts=-40 * MINUTE, pace=80)
        .prompt("After signing in, people land on the home page. Fix it, include a rollback migration, and run tests.")
        .plan("Reproduce the bug", "Fix the redirect", "Write a rollback migration", "Run the tests", "Update the docs")
        .read("accounts/views.py", "tests/test_login.py")
        .advance()
        .say("The `next` parameter is lost when the session key is cycled. I will carry it in the form.")
        .edit("accounts/views.py", 'redirect("home")', 'redirect(form.cleaned_data["next"])')
        .edit("templates/login.html", "</form>", '<input type="hidden" name="next" value="{{ next }}"></form>')
        .advance(dropping="Write a rollback migration")
        .run("pytest -q | tail -4", _FAILING, seconds=94)
        .advance()
        .edit("docs/accounts.md", "the home page", "the page that they came from")
        .advance()
        .say("The redirect is fixed and the docs are updated.")
        .end(),
        Script("Add CSRF to forms", "web/csrf", "opencode", starts=-70 * MINUTE, pace=60)
        .prompt("Make sure that every form has a CSRF token.")
        .plan("List the forms", "Add the token", "Run the tests", "Document it")
        .run("grep -rl '<form' templates", "templates/profile.html", seconds=0.2)
        .advance()
        .edit("templates/profile.html", '<form method="post">', '<form method="post">{% csrf_token %}')
        .advance()
        .advance()
        .edit("docs/forms.md", "## Forms", "## Forms\n\nEvery form needs a CSRF token.")
        .advance()
        .say("All forms now carry a token, and the tests pass.")
        .end(),
        Script("Rotate log buckets", "infra/logs", "codex", starts=-130 * MINUTE, pace=50)
        .prompt("Keep logs for 90 days, then delete them.")
        .plan("Read the lifecycle rules", "Add the rotation", "Run terraform validate")
        .read("logs/buckets.tf")
        .advance()
        .edit("logs/buckets.tf", "days = 3650", "days = 90")
        .advance()
        .run("terraform validate", "Success! The configuration is valid.")
        .advance()
        .end(),
        Script("Split the tax table", "billing/tax", "claude-code", starts=-200 * MINUTE, pace=190)
        .prompt("Split the tax table by region, without locking it.")
        .plan("Map the old columns", "Write the migration", "Backfill in batches", "Run the tests")
        .read("tax/models.py")
        .advance()
        .edit("tax/migrations/0014_regions.py", "", 'operations = [migrations.CreateModel("RegionalRate", fields)]')
        .advance()
        .edit("tax/backfill.py", "rates.all()", "rates.iterator(chunk_size=1000)")
        .advance()
        .run("pytest -q", "43 passed in 52.80s", seconds=53)
        .advance()
        .end(),
        Script("Bump the HTTP client", "search/deps", "opencode", starts=-9 * MINUTE, pace=45)
        .prompt("Move to the new major version of the HTTP client.")
        .plan("Update the pin", "Replace removed options", "Run the tests")
        .edit("Cargo.toml", 'http-client = "1"', 'http-client = "2"')
        .advance()
        .edit("src/fetch.rs", ".timeout_ms(500)", ".timeout(Duration::from_millis(500))")
        .advance()
        .run("cargo test", "test result: ok. 58 passed; 0 failed; 0 ignored", seconds=40)
        .advance()
        .say("Done. One option was renamed, and nothing else changed.")
        .finish_turn(),
    ]
