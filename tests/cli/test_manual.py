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


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_every_link_in_the_docs_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
