"""From hooks, through the real sender and server, to `report` and `blame` in other clones."""

import json
from itertools import count

import pytest

from tests.client.machine import scratch_machine
from tests.support import processes
from tests.support.git import Checkout
from tests.support.server import TODOBOARD, eventually

PROMPT = "Sum the prices | ping @lead about #12 <img src=x>"


@pytest.fixture(scope="module")
def shop(project, tmp_path_factory):
    """A branch with a session's unchecked commit and then a person's, rebased where no sender could see it."""
    home = tmp_path_factory.mktemp("home")
    shop, numbers = Checkout.create(home / "shop"), count()
    shop.must("git checkout -qb work")
    with scratch_machine(home) as machine:
        machine.use(project.server.url, project.write_key)

        def hook(name, **fields):
            machine.hook("claude-code", {"session_id": "s", "cwd": str(shop.path), "hook_event_name": name, **fields})

        def use(tool, arguments, script):
            call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"c{next(numbers)}"}
            hook("PreToolUse", **call)
            hook("PostToolUse", **call, tool_response={"stdout": shop.must(script)})

        hook("UserPromptSubmit", prompt=PROMPT)
        change = {"file_path": str(shop.path / "cart.py"), "old_string": "0", "new_string": "sum(items)"}
        use("Edit", change, "sed -i 's/0/sum(items)/' cart.py")
        use("Bash", {"command": "git commit -qam 'Sum prices'"}, "git commit -qam 'Sum prices'")
        eventually(lambda: project.get("/api/v1/sessions", commit=shop.head)["items"], seconds=60)
    shop.commit("By a person")
    shop.must("git checkout -q main")
    shop.commit("Meanwhile")
    shop.must("git rebase -q main work")
    return shop


@pytest.fixture
def run(project, tmp_path):
    def run(checkout, *arguments, key=project.read_key):
        environment = project.client_environment(tmp_path) | {"TODOBOARD_KEY": key}
        return processes.run([TODOBOARD, *arguments], env=environment, cwd=checkout.path, timeout=60)

    return run


def test_a_fresh_clone_finds_the_session_by_its_patch_and_names_the_other_commit(shop, run):
    clone = shop.clone("fresh")
    done = run(clone, "report")

    assert (done.returncode, done.stderr) == (0, "")
    linked, others = done.stdout.split("### Commits that no session made")
    assert "Sum prices" in linked
    assert "Unchecked" in linked
    assert "By a person" in others
    assert "`cart.py` +1 −1" in others
    assert "Meanwhile" not in done.stdout
    assert not any(markup in done.stdout for markup in ("@lead", "#12", " <img", "prices | ping"))

    done = run(clone, "report", "origin/main..HEAD", "--json", "--fail-on", "failing,unchecked")
    report = json.loads(done.stdout)
    assert (done.returncode, report["without_session"]) == (1, [clone.head])
    assert [session["session"] for session in report["sessions"]] == ["s"]


def test_a_shallow_clone_says_what_it_cannot_see(shop, run):
    clone = shop.clone("shallow", "--depth 3")
    done = run(clone, "report")
    assert (done.returncode, "Unchecked" in done.stdout, "--unshallow" in done.stdout) == (0, True, True)
    assert "--unshallow" in run(clone, "blame", "cart.py:1").stderr
    assert [run(clone, "report", "--fail-on", kind).returncode for kind in ("failing", "unchecked")] == [2, 1]


def test_blame_gives_the_session_and_prompt_or_says_that_none_is_known(shop, run, project):
    done = run(shop, "blame", "cart.py:2")
    assert (done.returncode, PROMPT in done.stdout, project.session("s")["url"] in done.stdout) == (0, True, True)
    done = run(shop, "blame", "cart.py:1")
    assert (done.returncode, "No session is known" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["report", "nothing..HEAD"], "bad revision"),
        (["blame", "cart.py:99"], "2 lines"),
        (["blame", "x"], "cart.py:12"),
    ],
)
def test_bad_input_exits_2_with_its_cause(shop, run, arguments, complaint):
    done = run(shop, *arguments)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


def test_a_write_key_is_refused_with_the_cure(shop, run, project):
    done = run(shop, "report", key=project.write_key)
    assert (done.returncode, "--scope read" in done.stderr) == (2, True)


def test_the_servers_own_machine_needs_no_key(shop, server):
    for _ in range(2):
        done = processes.run([TODOBOARD, "report"], env=server.env, cwd=shop.path, timeout=60)
        assert (done.returncode, "no session known" in done.stdout) == (0, True), done.stderr
