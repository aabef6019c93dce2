import pytest

from tests.support.git import Checkout
from todoboard.client.git import history, patches, reflog
from todoboard.client.git.running import GitError


@pytest.fixture
def shop(tmp_path, monkeypatch):
    for name in ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"):
        monkeypatch.delenv(name, raising=False)
    return Checkout.create(tmp_path / "shop")


def test_nothing_in_a_repositorys_configuration_is_run(shop, tmp_path, monkeypatch):
    sha, folder, mark = shop.commit("Second"), str(shop.path), tmp_path / "ran"
    shop.write(".gitattributes", "* diff=own filter=own\n")
    shop.write("cart.py", "def total(items):\n    return 1\n")
    for key in (
        "core.pager",
        "core.fsmonitor",
        "diff.external",
        "diff.own.textconv",
        "filter.own.clean",
        "gpg.program",
    ):
        shop.must(f"git config {key} 'touch {mark}; cat'")
    shop.must("git config filter.own.required true && git config log.showSignature true")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))

    assert [commit.subject for commit in reflog.new_commits(folder)] == ["Start", "Second"]
    assert patches.file_diff(folder, sha, "Second.py").added == ["# Second"]
    assert patches.line_counts(folder, sha) == {"Second.py": (1, 0)}
    assert history.blame(str(shop.path / "cart.py"), 1)[0].subject == "Start"
    assert history.blame(str(shop.path / "cart.py"), 2)[0] is None
    assert not mark.exists()


def test_a_range_is_never_taken_for_an_option(shop):
    with pytest.raises(GitError):
        history.commits_in(str(shop.path), "--output=written")
    assert not (shop.path / "written").exists()


def test_the_default_range_is_the_branchs_own_commits(shop, monkeypatch):
    assert history.branch_range(str(shop.path)) == "HEAD"
    shop.must("git branch release && git checkout -qb work")
    assert history.branch_range(str(shop.path)) == "main..HEAD"
    clone = shop.clone("clone")
    assert history.branch_range(str(clone.path)) == "origin/main..HEAD"
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    assert history.branch_range(str(clone.path)) == "origin/release..HEAD"


def test_the_commits_of_an_aborted_rebase_are_not_new(shop):
    shop.must("git checkout -qb work")
    shop.commit("Clean")
    shop.commit("Ours", "cart.py")
    shop.must("git checkout -q main")
    shop.commit("Theirs", "cart.py")
    shop.must("git checkout -q work; git rebase -q main; git rebase --abort")
    assert [commit.subject for commit in reflog.new_commits(str(shop.path))] == ["Start", "Clean", "Ours", "Theirs"]
