import json
import sys

from tests.agents.scripted_model import Reply, call
from tests.agents.test_claude_code import claude  # noqa: F401  # A fixture.
from tests.support import processes
from tests.support.git import GIT_ENVIRONMENT, Checkout
from tests.support.server import TODOBOARD

TEST = "import unittest, cart\nclass T(unittest.TestCase):\n    def test(self): assert cart.total([1, 2]) == 3\n"


def test_claude_code_goes_from_an_edit_to_a_commit_to_a_report_in_another_clone(rig, claude):  # noqa: F811
    shop = Checkout.create(rig.folder, **{"test_cart.py": TEST, "notes.py": "a = 1\nb = 2\nc = 3\n"})
    rig.machine.env |= GIT_ENVIRONMENT
    rig.write(".claude/settings.json", {"permissions": {"allow": ["Bash", "Read", "Edit", "Write"]}})
    rig.connect("claude-code")
    cart, notes = str(rig.folder / "cart.py"), str(rig.folder / "notes.py")

    rig.run(
        [*claude, "Sum the prices"],
        call("Bash", {"command": "git checkout -qb sums"}),
        call("Read", {"file_path": cart}),
        call("Edit", {"file_path": cart, "old_string": "return 0", "new_string": "return sum(items)"}),
        call("Bash", {"command": f"{sys.executable} -B -m unittest"}),
        call("Bash", {"command": "git commit -qam 'Sum the items'"}),
        call("Read", {"file_path": notes}),
        call("Write", {"file_path": notes, "content": "a = 1\n"}),
        Reply("Done."),
    )
    shop.commit("Unrelated")
    shop.must("git commit -qam 'Cut the notes'")

    session = rig.until(lambda session: len(session["outcome"]["commits"]) == 2, seconds=60)
    commits = [(each["subject"], each["made_by"], each["state"]) for each in session["outcome"]["commits"]]
    assert commits == [("Sum the items", "agent", "checked"), ("Cut the notes", "person", "unchecked")]
    assert [tuple(file.values()) for file in session["outcome"]["files"]] == [("cart.py", 1, 1), ("notes.py", 0, 2)]
    assert session["branches"] == ["main", "sums"]

    clone = shop.clone("clone")
    reader = rig.project.client_environment(clone.path) | {"TODOBOARD_KEY": rig.project.read_key}
    done = processes.run([TODOBOARD, "report", "--json", "--fail-on", "unchecked"], env=reader, cwd=clone.path)
    report = json.loads(done.stdout)
    assert (done.returncode, [each["id"] for each in report["sessions"]]) == (1, [session["id"]])
    assert report["without_session"] == [clone.must("git rev-parse HEAD~")]
    blamed = processes.run([TODOBOARD, "blame", "cart.py:2"], env=reader, cwd=clone.path).stdout
    assert "Sum the prices" in blamed
    assert session["url"] in blamed


def test_without_content_a_commit_is_linked_by_its_id_alone(rig, claude):  # noqa: F811
    shop = Checkout.create(rig.folder)
    rig.machine.env |= GIT_ENVIRONMENT
    rig.write(".claude/settings.json", {"permissions": {"allow": ["Bash"]}})
    rig.connect("claude-code", "--no-content")

    script = "echo 'x = 1' > private.py && git add -A && git commit -qm 'A private subject'"
    rig.run([*claude, "Go"], call("Bash", {"command": script}), Reply("Done."))

    (commit,) = rig.until(lambda session: session["outcome"]["commits"], seconds=60)["outcome"]["commits"]
    assert (commit["sha"], commit["subject"], commit["state"]) == (shop.head, None, "cannot_tell")
    assert "private" not in rig.log()
