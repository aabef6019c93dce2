from tests.support.git import Checkout
from todoboard.client.surroundings import surroundings


def test_the_branch_is_found_from_a_subfolder_and_from_a_worktree(tmp_path):
    files = {
        "web/.git/HEAD": "ref: refs/heads/fix/slugs\n",
        "web/.git/worktrees/other/HEAD": "ref: refs/heads/other\n",
        "other/.git": "gitdir: ../web/.git/worktrees/other\n",
        "detached/.git/HEAD": "0123abcd\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    branches = [surroundings(str(tmp_path / folder))["branch"] for folder in ("web/src", "other", "detached")]

    assert branches == ["fix/slugs", "other", None]


def test_a_worktree_anywhere_is_labelled_with_its_repository(tmp_path):
    Checkout.create(tmp_path / "shop").must("git worktree add -q ../elsewhere/otter")
    labels = surroundings(str(tmp_path / "elsewhere/otter"))
    assert (labels["repository"], labels["branch"]) == ("shop", "otter")
