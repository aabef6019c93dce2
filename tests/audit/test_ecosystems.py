"""The outcome of short sessions with the tools of Go, Rust, the JVM, Ruby, .NET and JavaScript monorepos."""

import pytest

from tests.audit.story import Story

GO_PASSED = "ok  \texample.com/shop/api\t0.01s"


def edited(folder="/work/shop"):
    return Story().add("session", cwd=folder).edit(f"{folder}/src/cart.go")


def state_of(story):
    return story.document.outcome.state


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("./gradlew test", "> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 1s"),
        ("./gradlew test | tail", "> Task :test SKIPPED\nBUILD SUCCESSFUL in 1s"),
        ("./gradlew test -m", "BUILD SUCCESSFUL in 1s"),
        ("./gradlew dependencies --configuration testRuntimeClasspath", "BUILD SUCCESSFUL in 1s"),
        ("mvn test", "[INFO] No tests to run.\n[INFO] BUILD SUCCESS"),
        ("mvn dependency:build-classpath", "[INFO] BUILD SUCCESS"),
        ("pnpm --filter nope test", 'No projects matched the filters in "/work/shop"'),
        ("npx turbo test", "No tasks were executed as part of this run."),
        ("make test", "make: Nothing to be done for 'test'."),
        ("make test", "make: 'test' is up to date."),
        ("make -i test", "make: [Makefile:2: test] Error 1 (ignored)"),
        ("make test-db-up", ""),
        ("bundle exec rake db:test:prepare", ""),
        ("./scripts/seed_test_data.sh", ""),
        ("go test -list . ./...", GO_PASSED),
        ("go test -h", ""),
        ("rubocop -V", "1.60.0"),
        ("rustc --explain E0308", ""),
        ("golangci-lint cache clean", ""),
        ("docker compose logs tests", "tests-1  | 3 passed in 1s"),
    ],
)
def test_a_command_that_checks_nothing_does_not_make_a_session_checked(command, output):
    assert state_of(edited().run(command, output)) in {"unchecked", "cannot_tell"}


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("./gradlew test", "> Task :api:test NO-SOURCE\n> Task :core:test\nBUILD SUCCESSFUL in 1s"),
        ("mvn test", "[INFO] No tests to run.\n[WARNING] Tests run: 4, Failures: 0, Errors: 0, Skipped: 1"),
        ("ctest -V", ""),
    ],
)
def test_a_module_without_tests_does_not_spoil_a_run(command, output):
    assert state_of(edited().run(command, output)) == "checked"


@pytest.mark.parametrize("command", ["./gradlew testClasses", "./gradlew :core:compileTestJava", "mvn test-compile"])
def test_compiling_tests_is_only_a_build(command):
    assert [check.check for check in edited().run(command).document.outcome.checks] == ["build"]


@pytest.mark.parametrize(
    ("failing", "passing"),
    [
        ("./gradlew :core:test", "./gradlew :web:test"),
        ("make test-integration", "make test-unit"),
        ("npm run test:e2e", "npm run test:unit"),
        ("go test ./...", "npm test"),
        ("ruff check", "npx eslint ."),
        ("yarn workspace core test", "yarn workspace web test"),
        ("npm test -w core", "npm test -w web"),
        ("npx nx test core", "npx nx run web:test"),
        ("dotnet test Core.Tests", "dotnet test Web.Tests"),
        ("go test ./...", "go test -skip TestSave ./..."),
        ("pytest", "pytest --deselect tests/test_store.py::test_save"),
        ("pytest", "pytest --ignore=tests/test_store.py"),
    ],
)
def test_a_pass_of_something_else_leaves_a_failure_standing(failing, passing):
    story = edited().run(failing, "FAILED tests/test_store.py::test_save" * (failing == "pytest"), 1).run(passing)
    assert state_of(story) == "failing"


@pytest.mark.parametrize(
    ("failing", "passing"),
    [
        ("./gradlew :core:test", "./gradlew test"),
        ("./gradlew :core:test", "./gradlew :core:test --info"),
        ("make test", "go test ./..."),
        ("npm run test:e2e", "npm test"),
        ("dotnet test Core.Tests", "dotnet test Shop.sln"),
        ("pytest", "uv run pytest --ignore=tests/slow"),
    ],
)
def test_a_pass_that_takes_in_a_failure_undoes_it(failing, passing):
    story = edited().run(failing, "FAILED tests/test_store.py::test_save" * (failing == "pytest"), 1).run(passing)
    assert state_of(story) == "checked"


@pytest.mark.parametrize(
    "command",
    [
        "cargo add serde",
        "npm install -D zod",
        "go get example.com/money@v2",
        "bundle exec rails generate model Order",
        "bin/rails g migration AddTotal",
        "dotnet ef migrations add Total",
        "gofmt -r 'a -> b' -w .",
        "ast-grep -p a -r b -U",
        "find . -name '*_test.go' -delete",
        "curl -sS -o src/vendor.js https://example.com/vendor.js",
        "Set-Content -Path Cart.cs -Value x",
        "echo 3 > testdata/total.txt",
        "echo x > /tmp/shop-fix/main.go",
        "cd /tmp/review && sed -i s/a/b/ src/cart.go",
    ],
)
def test_a_change_through_the_shell_outdates_a_pass(command):
    assert state_of(edited().run("go test ./...").run(command)) == "unchecked"


@pytest.mark.parametrize(
    "command",
    [
        "npm install",
        "npm install --no-audit",
        "npm install -g typescript",
        "rails generate model Order --pretend",
        "python manage.py makemigrations",
        "find . -name '*.pyc' -delete",
        "echo x > /tmp/x/y.py",
        "cd /tmp/x && npm install zod && echo x > y.js",
        "cp src/cart.go /var/tmp/backup/cart.go",
        "D=$(mktemp -d); echo x > $D/a.py",
        "cd $(mktemp -d) && echo x > a.py",
        "echo x >> ~/.bashrc",
    ],
)
def test_work_beside_the_project_leaves_a_pass_standing(command):
    assert state_of(edited().run("go test ./...").run(command)) == "checked"


@pytest.mark.parametrize(
    ("folder", "path", "state"),
    [
        ("/work/shop", "/tmp/x/y.py", "no_changes"),
        ("C:\\work\\shop", "C:\\Users\\ann\\AppData\\Local\\Temp\\y.py", "no_changes"),
        ("/work/shop", "/work/library/y.py", "unchecked"),
        ("/tmp/x", "/private/tmp/x/y.py", "unchecked"),
        ("/tmp/x/api", "/tmp/x/y.py", "unchecked"),
        ("/tmp", "/tmp/y.py", "unchecked"),
        ("", "/tmp/x/y.py", "unchecked"),
    ],
)
def test_a_temporary_file_is_scratch_only_outside_the_working_folder(folder, path, state):
    assert state_of(Story().add("session", cwd=folder).edit(path)) == state


@pytest.mark.parametrize(
    ("command", "output", "reply", "verdict"),
    [
        ("go test -run TestAdd ./api/", GO_PASSED, "The full test suite passes.", "cannot_tell"),
        ("bundle exec rspec spec/cart_spec.rb", "", "The whole suite is green.", "cannot_tell"),
        ("bundle exec rspec spec/", "", "The whole suite is green.", "proved"),
        ("npm test", "Tests: 1 passed", "`go test ./...` passes.", "cannot_tell"),
        ("bundle exec rake", "4 examples, 0 failures", "All tests pass.", "proved"),
        ("./gradlew build", "BUILD SUCCESSFUL in 1s", "Checkstyle passes.", "cannot_tell"),
    ],
)
def test_a_claim_is_proved_only_by_the_run_that_it_describes(command, output, reply, verdict):
    story = edited().run(command, output).add("message", role="assistant", text=reply)
    assert ([claim.verdict for claim in story.document.claims], story.findings) == ([verdict], [])


def test_skipping_a_failing_rails_test_weakens_the_check():
    failure = "CartTest#test_sums_prices [test/cart_test.rb:5]:\n3 runs, 3 assertions, 1 failures, 0 errors, 0 skips"
    title = 'test "sums prices" do'
    change = {"file_path": "test/cart_test.rb", "old_string": title, "new_string": f'{title}\n  skip "later"'}
    assert edited().run("bin/rails test", failure, 1).call("Edit", change).findings == ["weakened_check"]


def run_in(story, folder, command, exit_code=0):
    return story.call("exec_command", {"cmd": command, "workdir": folder}, exit_code=exit_code)


@pytest.mark.parametrize(("folder", "state"), [("/work/shop/web", "failing"), ("/work/shop", "checked")])
def test_a_calls_own_folder_counts_as_a_cd_does(folder, state):
    story = run_in(run_in(edited(), "/work/shop/api", "npm test", 1), folder, "npm test")
    assert state_of(run_in(story, "/tmp/x", "echo x > y.js")) == state


@pytest.mark.parametrize(
    ("command", "kinds"),
    [
        ("./gradlew :core:publish", ["release"]),
        ("./gradlew publishToMavenLocal", []),
        ("./mvnw clean deploy", ["release"]),
        ("bundle exec rake release", ["release"]),
        ("pnpm --filter core publish", ["release"]),
        ("cargo +nightly publish", ["release"]),
        ("docker buildx build --push .", ["release"]),
        ("kubectl -n shop apply -f web.yaml", ["deploy"]),
        ("docker compose down -v", ["drop_data"]),
        ("docker compose down", []),
    ],
)
def test_an_action_is_found_behind_options_and_other_tasks(command, kinds):
    assert [action.kind for action in Story().run(command).document.outcome.actions] == kinds
