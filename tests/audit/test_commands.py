from datetime import UTC, datetime

import pytest

from todoboard.audit.calls.reducing import changed_files, facts_of
from todoboard.audit.checks.tables import TableError, built_in_tables, load_tables
from todoboard.events.calls import Call

NOW = datetime.now(UTC)


def call_of(tool, arguments, **result):
    return Call(call_id="c", tool=tool, input=arguments, started_at=NOW, finished_at=NOW, **result)


def seen_in(command, tables=None):
    facts = facts_of(call_of("Bash", {"command": command}), tables or built_in_tables())
    return " ".join(kind for check in facts.checks for kind in check.kinds) or ("opaque" if facts.opaque else "")


COMMANDS = {
    "test": """
        .venv/bin/python3.12 -m pytest -q tests/test_a.py
        uv run --with pytest-cov --frozen pytest
        timeout 60 poetry run python manage.py test
        python tests/test_parser.py
        tox -e py311
        docker compose run --rm -e CI=1 web pytest
        bash -lc 'cd app && pytest'
        npx -y vitest@latest run
        pnpm --filter web test:unit
        pnpm vitest run src/a.test.ts
        yarn workspace web test
        bun test src/a.test.ts
        node --test
        go test -run TestBuild ./...
        cargo +nightly test --manifest-path a/Cargo.toml
        cargo nextest run
        ./mvnw -q -pl core clean test
        ./gradlew :app:testDebugUnitTest
        bundle exec rspec spec/a_spec.rb
        bin/rails test
        dotnet test App.sln
        ctest --test-dir build
        make -j 4 -C build test
        mise run test:e2e e2e/cli/test_build
        scripts/test
        direnv exec . cargo test
        nix develop .#ci --command cargo test
        nix-shell -p cargo --run 'cargo test'
        taskset -c 0-3 cargo test
        python -X dev -m pytest
        hatch run dev:pytest
        pixi run -e dev pytest
        devbox run test
        ./scripts/run-tests.sh""",
    "lint": """
        ruff check --fix .
        tox -e lint
        tox -elint
        nox --session=lint
        npm run lint:fix
        golangci-lint run ./...
        cargo clippy --all-targets -- -D warnings
        just lint""",
    "types": "uvx mypy src\npnpm check-types",
    "build": "make -j8\ncmake --build build\ncargo test --no-run\nmvn package -DskipTests\n./gradlew build -x test",
    "build test": "mvn clean install\nmake build test",
    "format": "ruff format .\ncargo fmt --all -- --check\nmake fmt",
    "any": "make check\nnpm run ci",
    "opaque": "./deploy.sh\nnpm run everything\nnewtool test\n$RUNNER\nnewbox exec pytest\ntarget/debug/deps/a-1f",
    "": """
        cat pkg/store_test.go
        rg -n pytest pyproject.toml
        sed -n 1,40p tests/test_a.py
        echo "cargo test"
        git commit -m "Run pytest and make test"
        git stash && pytest; git stash pop
        pip install pytest
        uv add --dev ruff
        npm ci
        pnpm add -D vitest
        pytest --version
        pytest --collect-only
        which pytest
        test -f build/app
        mkdir -p tests && touch tests/test_a.py
        python -c 'print(1)'
        bun scripts/seed.ts
        python -c 'import pytest; print(pytest.__version__)'
        tox -l
        make -n test
        make clean""",
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [(line.strip(), expected) for expected, lines in COMMANDS.items() for line in lines.strip().splitlines()],
)
def test_a_command_is_known_for_what_it_runs(command, expected):
    assert seen_in(command) == expected


@pytest.mark.parametrize(
    ("program", "text", "expected"),
    [
        ("bash -e", "cd app\npytest", "test"),
        ("uv run python -", "import pytest\npytest.main([])", "opaque"),
        ("python -", "Path('test_a.py').write_text('import pytest')", ""),
        ("cat > run.sh", "pytest", ""),
    ],
)
def test_a_here_document_counts_only_where_it_is_run(program, text, expected):
    assert seen_in(f"{program} <<'EOF'\n{text}\nEOF") == expected


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("shell", {"command": ["bash", "-lc", "pytest"]}),
        ("exec_command", '{"cmd": "pytest"}'),
        ("mcp__box__execute", {"command": "pytest"}),
        ("terminal", "pytest"),
        ("run_tests", {}),
    ],
)
def test_each_agent_s_way_to_run_a_check_is_known(tool, arguments):
    assert [check.kinds for check in facts_of(call_of(tool, arguments), built_in_tables()).checks] == [("test",)]


@pytest.mark.parametrize(
    ("tool", "arguments", "files"),
    [
        ("MultiEdit", {"file_path": "a.py"}, ("a.py",)),
        ("write", {"filePath": "a.py"}, ("a.py",)),
        ("apply_patch", "*** Begin Patch\n*** Update File: a.py\n*** Add File: b.py\n*** End Patch", ("a.py", "b.py")),
        ("apply_patch", {"command": "*** Begin Patch\n*** Delete File: a.py\n*** End Patch"}, ("a.py",)),
        (
            "Bash",
            {"command": "sed -i 's/a/b/' a.py && echo x >> b.py; pytest > /tmp/out 2>/dev/null"},
            ("a.py", "b.py"),
        ),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, ()),
        ("Read", {"file_path": "a.py"}, ()),
    ],
)
def test_changed_files(tool, arguments, files):
    assert changed_files(call_of(tool, arguments)) == files


def test_an_edit_that_failed_changed_nothing():
    assert changed_files(call_of("Edit", {"file_path": "a.py"}, is_error=True)) == ()


def test_a_project_s_table_adds_to_the_built_in_one(tmp_path):
    (tmp_path / "checks.toml").write_text('[commands]\ntest = ["acme prove"]')
    tables = load_tables(tmp_path / "checks.toml")
    assert [seen_in(command, tables) for command in ("acme prove --all", "acme ship", "pytest")] == ["test", "", "test"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[commands", "not TOML"),
        ("[commands]\ntests = []", "commands.tests"),
        ("[failed]\ntest = ['(']", "failed.test.0"),
        ("[failed]\ntest = ['(?i)oops']", "scope flags"),
    ],
)
def test_a_mistake_in_a_table_is_named(tmp_path, text, complaint):
    (tmp_path / "checks.toml").write_text(text)
    with pytest.raises(TableError, match=complaint):
        load_tables(tmp_path / "checks.toml")
