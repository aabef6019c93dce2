import re
from pathlib import Path

import click
import pytest

from todoboard.cli.group import todoboard

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/cli.md").read_text()


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from commands(command, f"{name} ") if isinstance(command, click.Group) else [(prefix + name, command)]


@pytest.mark.parametrize(
    ("name", "command"), list(commands(todoboard)), ids=lambda value: value if isinstance(value, str) else ""
)
def test_the_manual_gives_each_command_with_exactly_its_options(name, command):
    usages = re.findall(rf"^\| (`{name}\b.*?) \| ", MANUAL, re.MULTILINE)
    assert usages
    documented = set(re.findall(r"--[\w-]+", " ".join(usages)))
    options = [{*each.opts, *each.secondary_opts} for each in command.params if isinstance(each, click.Option)]
    assert all(spellings & documented for spellings in options)
    assert documented <= set().union(*options)


def leads_somewhere(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda page: page.name)
def test_every_link_in_the_docs_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", page.read_text())
    assert [link for link in links if not leads_somewhere(link, page)] == []
