import json
import os
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from tests.client.stand_in import stand_in
from tests.support.git import Checkout
from todoboard.client import settings
from todoboard.client.commits.tracker import Tracker
from todoboard.client.connection import Connection
from todoboard.client.git.reflog import new_commits
from todoboard.client.sender import loop
from todoboard.client.sender.status import Status
from todoboard.client.spool import Spool

pytestmark = pytest.mark.usefixtures("machine")

_call_numbers = count()


class Sender:
    """A tracker and its spool, without the thread and the waiting."""

    def __init__(self):
        self.spool = Spool.of(Connection("http://127.0.0.1:1", "key"))
        self.tracker = Tracker(self.spool)

    def events(self):
        self.tracker.look(datetime.now(UTC) + timedelta(seconds=10))
        return [event for name in self.spool.records() for event in self.spool.read(name)["events"]]

    def links(self):
        return [(each["session"], each["subject"], each.get("made_by", "agent")) for each in self.events()]


class Agent:
    """Does real work in a checkout, and reports it as hooks do."""

    def __init__(self, sender, checkout, name="a"):
        self.sender, self.checkout, self.name = sender, checkout, name
        self._report("session", cwd=str(checkout.path))

    @contextmanager
    def calling(self, tool, arguments, announced=True):
        call, result = {"call_id": f"c{next(_call_numbers)}"}, {"output": ""}
        time.sleep(0.02)  # Files' times are a few milliseconds coarse.
        if announced:
            self._report("tool_call", **call, tool=tool, input=arguments)
        yield result
        self._report("tool_call", **call, tool=tool, input=arguments, **result)
        time.sleep(0.03)

    def run(self, script, announced=True):
        with self.calling("Bash", {"command": script}, announced) as result:
            done = self.checkout.run(script)
            result |= {"output": done.stdout, "exit_code": done.returncode}

    def edit(self, old="return 0", new="return sum(item.price for item in items)", name="cart.py"):
        path = self.checkout.path / name
        with self.calling("Edit", {"file_path": str(path), "old_string": old, "new_string": new}):
            path.write_text(path.read_text().replace(old, new))

    def _report(self, kind, **fields):
        self.sender.tracker.observe(
            [{"session": self.name, "type": kind, "at": datetime.now(UTC).isoformat(), **fields}]
        )


@pytest.fixture
def shop(tmp_path):
    return Checkout.create(tmp_path / "shop", **{"tax.py": "RATE = 19\n"})


@pytest.fixture
def sender(machine):
    return Sender()


@pytest.fixture
def agent(sender, shop):
    return Agent(sender, shop)


@pytest.mark.parametrize("announced", [True, False])
@pytest.mark.parametrize(
    "script",
    [
        "git commit -am 'Sum prices'",
        "git commit -qam 'Sum prices'",
        "git add -A && git commit -q -m \"$(cat <<'EOF'\nSum prices\n\nBecause.\nEOF\n)\" && git push nowhere",
        "echo 'Sum prices' > ../message; git commit -qa -F ../message",
        'git -c core.abbrev=9 -C . commit -qam "$(echo Sum) prices"',
        "bash -c 'git commit -qam \"Sum prices\"' > /dev/null 2>&1",
    ],
)
def test_an_agents_commit_is_found_however_quiet(sender, shop, agent, script, announced):
    agent.edit()
    agent.run(script, announced)

    (event,) = sender.events()
    assert (event["sha"], event["subject"], event["branch"]) == (shop.head, "Sum prices", "main")
    assert (event["files"], "made_by" in event) == ({str(shop.path / "cart.py"): [1, 1]}, False)
    assert event["patch_id"] == shop.must("git show | git patch-id --stable").split()[0]
    assert len(sender.events()) == 1


def test_each_commit_has_the_branch_that_it_was_made_on(sender, agent):
    agent.run(
        "git checkout -qb one && git commit -q --allow-empty -m 'On one' && git switch -qc two &&"
        "git commit -q --allow-empty -m 'On two' && git checkout -q main && git merge -q --no-ff two"
    )
    found = [(event["subject"], event["branch"]) for event in sender.events()]
    assert found == [("On one", "one"), ("On two", "two"), ("Merge branch 'two'", "main")]


def test_a_commit_in_another_worktree_is_found(sender, agent):
    agent.run("git worktree add -q ../side && cd ../side && git commit -q --allow-empty -m 'At the side'")
    assert [(event["subject"], event["branch"]) for event in sender.events()] == [("At the side", "side")]


def test_two_sessions_that_commit_at_once_each_get_their_own(sender, shop, agent):
    other = Agent(sender, shop, "b")
    agent.edit()
    other.edit("19", "21", "tax.py")
    with agent.calling("Bash", {"command": "git commit -qm wip cart.py"}) as result:
        other.run("git commit -qm wip tax.py")
        theirs = shop.head
        assert sender.events() == []
        shop.must("git commit -qm wip cart.py")
        result["exit_code"] = 0

    assert [(event["session"], event["sha"]) for event in sender.events()] == [("b", theirs), ("a", shop.head)]


def test_a_commit_of_another_sessions_edits_is_linked_to_both(sender, shop, agent):
    agent.edit()
    Agent(sender, shop, "b").run("git commit -qam 'Sum prices'")
    assert sorted(sender.links()) == [("a", "Sum prices", "unknown"), ("b", "Sum prices", "agent")]


def test_an_edit_that_another_session_wrote_again_is_only_that_sessions(sender, shop, agent):
    agent.edit()
    shop.must("git checkout -q .")
    other = Agent(sender, shop, "b")
    other.edit()
    other.run("git commit -qam 'Sum prices'")
    assert sender.links() == [("b", "Sum prices", "agent")]


@pytest.mark.parametrize("script", ["git pull -q --no-rebase", "git pull -q --rebase", "git fetch -q && git merge -q"])
def test_pulled_commits_are_nobodys(sender, shop, script):
    clone = shop.clone("clone")
    shop.commit("From upstream")
    if "pull" in script:
        clone.commit("By a person")
    Agent(sender, clone).run(script)
    assert "From upstream" in clone.must("git log")
    assert sender.events() == []


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("pytest", {"exit_code": 0}),
        ("./deploy.sh", {"exit_code": 0}),
        ("git log --grep 'By a person'", {"exit_code": 0}),
        ("git commit -qm 'Sum prices'", {"exit_code": 0}),
        ("git commit -qF message", {"exit_code": 1}),
        ("git commit -qm 'By a person'", {"output": "The user doesn't want to proceed.", "is_error": True}),
    ],
)
def test_a_persons_commit_during_a_call_is_not_the_agents(sender, shop, agent, command, result):
    agent.edit()
    with agent.calling("Bash", {"command": command}) as reported:
        shop.commit("By a person")
        assert sender.events() == []
        reported |= result
    assert sender.events() == []


def test_of_two_commits_that_fit_one_command_neither_is_taken_for_the_agents(sender, shop, agent):
    with agent.calling("Bash", {"command": "git commit -q -F message"}) as result:
        shop.commit("One")
        shop.commit("Two")
        result["exit_code"] = 0
    assert sender.events() == []


def test_a_script_that_is_given_the_message_makes_the_commit(sender, shop, agent):
    shop.write("save.sh", 'git commit -qam "$1"')
    agent.edit()
    agent.run("sh ./save.sh 'Sum prices'")
    assert sender.links() == [("a", "Sum prices", "agent")]


def test_a_person_commits_the_agents_edits_after_the_sender_has_restarted(sender, shop, agent):
    agent.edit()
    assert sender.events() == []
    assert sender.tracker.last_uncommitted_edit
    shop.commit("Unrelated")
    shop.must("sed -i 's/sum(/sum(\\n        /' cart.py && git commit -qam 'Reformatted'")

    restarted = Sender()
    assert restarted.links() == [("a", "Reformatted", "person")]
    assert restarted.tracker.last_uncommitted_edit is None
    shop.must("echo 'more = 1' >> cart.py && git commit -qam Later")
    assert len(restarted.links()) == 1


def test_a_person_commits_an_edit_that_has_no_diff(sender, shop, agent):
    agent.run("sed -i s/19/21/ tax.py")
    shop.must("git commit -qam 'New rate'")
    assert sender.links() == [("a", "New rate", "person")]


def test_a_persons_own_change_in_place_of_the_agents_is_not_linked(sender, shop, agent):
    agent.edit()
    shop.must("git checkout -q cart.py && sed -i 's/return 0/return len(items)/' cart.py && git commit -qam Mine")
    assert sender.events() == []


@pytest.mark.parametrize("rewrite", ["git commit -q --amend -m Reworded", "git rebase -q main"])
def test_a_persons_rewrite_keeps_the_link(sender, shop, agent, rewrite):
    shop.must("git branch work")
    shop.commit("Meanwhile")
    agent.run("git checkout -q work")
    agent.edit()
    agent.run("git commit -qam 'Sum prices'")
    shop.must(rewrite)

    first, second = sender.events()
    assert (second["sha"], second["replaces"], second["branch"]) == (shop.head, [first["sha"]], "work")
    assert (second["at"], second["patch_id"]) == (first["at"], first["patch_id"])


def test_a_persons_amend_of_the_patch_loses_the_link(sender, shop, agent):
    agent.edit()
    agent.run("git commit -qam 'Sum prices'")
    shop.must("echo 'RATE = 7' > tax.py && git commit -qa --amend --no-edit")
    assert shop.head not in [event["sha"] for event in sender.events()]


@pytest.mark.parametrize("offset", [-0.004, 1.002], ids=["file clock lags", "written in the next second"])
def test_a_commit_at_the_turn_of_a_second_is_timed_as_exactly_as_any(shop, offset):
    second = 1_800_000_000
    shop.must(f"GIT_COMMITTER_DATE='{second} +0000' git commit -q --allow-empty -m 'At the turn'")
    os.utime(shop.path / ".git/objects" / shop.head[:2] / shop.head[2:], (second + offset,) * 2)
    commit = new_commits(str(shop.path))[-1]
    assert [commit.at.timestamp() - second, commit.until.timestamp() - second] == pytest.approx(
        [offset, offset + 0.01], abs=0.001
    )


@pytest.mark.parametrize("redo", ["git commit -qa --amend --no-edit", "git reset -q HEAD~ && git commit -qam Again"])
def test_an_agents_second_try_replaces_its_first(sender, shop, agent, redo):
    agent.edit()
    agent.run("git commit -qam 'Sum prices'")
    agent.edit("19", "21", "tax.py")
    agent.run(redo)

    first, second = sender.events()
    assert (second["sha"], second["replaces"]) == (shop.head, [first["sha"]])


def test_a_cherry_pick_does_not_claim_the_original_patch(sender, shop, agent):
    shop.must("git checkout -qb theirs")
    shop.commit("Unpicked")
    shop.commit("By a person")
    agent.run("git checkout -q main && git cherry-pick theirs")
    (event,) = sender.events()
    assert (event["sha"], "patch_id" in event) == (shop.head, False)


def test_without_content_only_the_id_and_branch_leave(sender, shop, agent):
    settings.save({"content": False})
    agent.edit()
    agent.run("git commit -qam 'Sum prices'")
    (event,) = sender.events()
    assert event.keys() == {"session", "type", "feed", "id", "at", "call_id", "sha", "branch"}
    assert "cart" not in json.dumps(event)


def test_a_checkout_outside_the_allowed_folders_is_not_reported(sender, shop, agent, tmp_path):
    settings.save({"folders": [str(shop.path)]})
    Checkout.create(tmp_path / "private")
    agent.run("cd ../private && git commit -q --allow-empty -m 'Not for the board'")
    assert sender.events() == []


def test_a_server_that_knows_no_commits_costs_nothing_else():
    refusal = {"index": 0, "error": "type: must be session, message, tool_call, tool_result, state or marker"}
    with stand_in(lambda events: (200, {"accepted": 1, "duplicates": 0, "rejected": [refusal]}, {})) as server:
        spool = Spool.of(Connection(server.url, "key"))
        spool.append([{"session": "s", "type": "commit"}, {"session": "s", "type": "state", "state": "idle"}])
        loop.Sender(spool, idle_seconds=0.1).run()
    assert (spool.records(), Status.load(spool).rejected) == ([], 0)
