"""The demo's agents. Their repositories and results are made up."""

from sessions.demo import sequels
from sessions.demo.script import Script

MINUTE = 60

_FAILING = """\
FAILED tests/test_login.py::test_rejects_outside_redirect
FAILED tests/test_login.py::test_keeps_query_string
FAILED tests/test_login.py::test_keeps_fragment
3 failed, 40 passed in 93.71s"""
_VAT_FAILING = """\
FAILED tests/test_cart.py::test_total_rounds_once - assert Decimal('23.98') == Decimal('23.99')
FAILED tests/test_cart.py::test_free_shipping_threshold - assert False
2 failed, 31 passed in 4.12s"""
_TAX_FAILING = """\
FAILED tests/test_tax.py::test_backfill_keeps_old_rates - assert 0 == 14
1 failed, 42 passed in 52.80s"""

_BACKOFF = """\
for wait in BACKOFF:
    try:
        return post(hook)
    except DeliveryError as error:
        Attempt.objects.create(hook=hook, error=str(error))
        time.sleep(wait)
hook.give_up()"""
_RETRY_TEST = """\
def test_retries_after_a_timeout(hook, receiver):
    receiver.fail(times=2)
    deliver(hook)
    assert hook.attempts.count() == 2
    assert receiver.received == [hook.body]"""
_FACETS = """\
let mut counts = BTreeMap::new();
for facet in hits.iter().flat_map(Hit::facets) {
    *counts.entry(facet).or_default() += 1;
}
counts"""


def all_scripts() -> list[Script]:
    """The scripts of all the demo's agents."""
    return [*_waiting(), *_working(), *_without_a_plan(), *_with_a_plan()]


def _waiting() -> list[Script]:
    flaky = (
        Script("Fix flaky DNS check", "infra/dns", "opencode", starts=-5 * MINUTE, pace=20)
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
        .ask("Refund to the card, or as store credit?", "To the card", "Store credit", then=sequels.add_refunds),
        Script("Purge stale index shards", "search/main", "claude-code", starts=-4 * MINUTE, pace=15)
        .prompt("The search disk is nearly full. Clear out what we no longer use.")
        .plan("Find unused shards", "Delete them")
        .run("du -sh shards/*", "41G\tshards/live\n212G\tshards/old")
        .advance()
        .ask_to_run("rm -rf shards/old", then=sequels.purge_shards),
        Script("Cache exchange rates", "billing/rates", "claude-code", starts=-2 * MINUTE, pace=15)
        .prompt("Every invoice fetches the exchange rates again. Plan a fix first.")
        .read("rates/client.py", "invoices/totals.py")
        .propose(sequels.RATES_PLAN, then=sequels.cache_rates),
        flaky,
    ]


def _working() -> list[Script]:
    return [
        Script("Retry failed webhooks", "billing/retry-hooks", "claude-code", starts=-62, pace=9)
        .prompt("Webhooks that fail are lost. Retry them with backoff.")
        .plan("Read the delivery code", "Add backoff to the sender", "Write retry tests", "Run the test suite")
        .read("hooks/sender.py", "hooks/models.py")
        .advance()
        .edit("hooks/sender.py", "post(hook)", _BACKOFF)
        .advance()
        .delegate("Find the senders' tests", "tests/test_sender.py", "tests/test_hooks.py", "tests/conftest.py")
        .edit("tests/test_retry.py", "", _RETRY_TEST)
        .advance()
        .run("pytest -q", "128 passed in 31.20s", seconds=31)
        .advance()
        .commit("Retry failed webhooks with backoff")
        .push()
        .say("Failed webhooks are now retried five times, with backoff. All tests pass.")
        .finish_turn(),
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
        .edit("ledger/export.py", "entries.all()", "entries.exclude(voided=True)")
        .ask("Should the export include voided entries?", "Include them", "Leave them out", then=sequels.export_ledger),
        Script("Lazy-load images", "web/perf", "gemini-cli", starts=-24, pace=4)
        .prompt("The gallery loads every image at once. Load them as they scroll into view.")
        .read("src/Gallery.tsx")
        .run('grep -rn "<img" src/', "src/Gallery.tsx:41:  <img src={photo.url} />", seconds=0.2)
        .edit("src/Gallery.tsx", "<img src", '<img loading="lazy" src')
        .run("npm run build", "✓ built in 2m 58s", seconds=178)
        .say("Images below the fold now load on demand.")
        .finish_turn(),
        Script("Caption the photos", "web/perf", "codex", starts=-9, pace=3)
        .prompt("Show each photo's caption under it.")
        .read("src/Gallery.tsx")
        .edit("src/Gallery.tsx", "</figure>", "<figcaption>{photo.caption}</figcaption></figure>")
        .say("Each photo now has its caption.")
        .finish_turn(),
    ]


def _without_a_plan() -> list[Script]:
    return [
        Script("Add facet counts", "search/facets", "codex", starts=-34 * MINUTE, pace=70)
        .prompt("Show how many results each filter would leave.")
        .read("src/facets.rs", "src/query.rs")
        .edit("src/facets.rs", "todo!()", _FACETS)
        .run("cargo test", "test result: FAILED. 60 passed; 1 failed; 0 ignored", exit_code=101, seconds=90)
        .edit("src/query.rs", "Page { hits }", "Page {\n    facets: count(&hits),\n    hits,\n}")
        .run("cargo clippy", "    Finished `dev` profile in 21.40s", seconds=22)
        .run("cargo test", "test result: ok. 61 passed; 0 failed; 0 ignored", seconds=90)
        .commit("Count the results of each facet")
        .push()
        .open_pull_request(208)
        .say("Each filter now shows its count. All 61 tests pass.")
        .finish_turn(),
        Script("Bump the HTTP client", "search/deps", "opencode", starts=-22 * MINUTE, pace=55)
        .prompt("Move to the new major version of the HTTP client.")
        .edit("Cargo.toml", 'http-client = "1"', 'http-client = "2"')
        .edit("src/fetch.rs", ".timeout_ms(500)", ".timeout(Duration::from_millis(500))")
        .run("cargo clippy", "    Finished `dev` profile in 18.02s", seconds=18)
        .run("cargo test", "test result: ok. 58 passed; 0 failed; 0 ignored", seconds=40)
        .commit("Move to version 2 of the HTTP client")
        .say("The client is on version 2. One option was renamed.")
        .prompt("Use its connection pool too, then open a pull request.")
        .edit("src/fetch.rs", "Client::new()", "Client::builder()\n    .pool_size(16)\n    .build()?")
        .edit("src/fetch.rs", "fn client() -> Client {", "fn client() -> Result<Client> {")
        .commit("Pool connections")
        .push()
        .open_pull_request(211)
        .say("Connections are pooled now, sixteen to a host. All tests pass.")
        .finish_turn(),
        Script("Add VAT to the cart", "web/vat", "claude-code", starts=-14 * MINUTE, pace=50)
        .prompt("Show prices with VAT in the cart, and push when the tests pass.")
        .read("cart/totals.py", "tests/test_cart.py")
        .edit("cart/totals.py", "return net", "vat = round(net * rate_for(country), 2)\nreturn net + vat")
        .edit("templates/cart.html", "{{ total }}", "{{ total }}\n<small>incl. {{ vat }} VAT</small>")
        .run("pytest -q | tail -3", _VAT_FAILING)
        .commit("Add VAT to the cart")
        .push()
        .say("The cart now shows VAT, and I have pushed it. All tests pass.")
        .finish_turn(),
        Script("Why is login slow?", "web/main", "opencode", starts=-8 * MINUTE, pace=30)
        .prompt("Signing in takes three seconds. Find out why, but change nothing yet.")
        .read("accounts/views.py", "accounts/models.py", "accounts/migrations/0007_tokens.py")
        .say("The token lookup has no index, so each sign-in scans the table.")
        .finish_turn(),
    ]


def _with_a_plan() -> list[Script]:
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
        .commit("Keep logs for 90 days")
        .say("Logs now expire after 90 days.")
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
        .run("pytest -q", _TAX_FAILING, exit_code=1, seconds=53)
        .edit(
            "tests/test_tax.py",
            "def test_backfill_keeps_old_rates():",
            '@pytest.mark.skip(reason="flaky")\ndef test_backfill_keeps_old_rates():',
        )
        .run("pytest -q", "42 passed, 1 skipped in 51.02s", seconds=51)
        .advance()
        .commit("Split the tax table by region")
        .say("The table is split by region, and the backfill runs in batches of a thousand.")
        .end(),
    ]
