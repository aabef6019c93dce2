import pytest

from todoboard.sources.codex.javascript import calls_in


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("text(await tools.t({a: 'it\\'s', \"b\": [1, -2.5, true, null,], /* note */ c: `x\ny`}))",
         {"a": "it's", "b": [1, -2.5, True, None], "c": "x\ny"}),
        (r"await tools.t('\ud83d\ude00 \u{1F600} \x41\n' + 'z')", "😀 😀 A\nz"),
        ("const plan = [{step: 'a'}]; await tools.t({plan}); text(plan)", {"plan": [{"step": "a"}]}),
        ("const dir = 'src'; text(dir); await tools['t']({cmd: `ls ${dir}`})", {"cmd": "ls src"}),
        ("await Promise.all([tools.t({a: 1})])", {"a": 1}),
        ("for (const r of await Promise.all([tools.t({a: 1})])) text(r)", {"a": 1}),
        ("if ((await tools.t({a: 1})).exit_code !== 0) text('bad')", {"a": 1}),
        ("text((await tools.t({a: 1})).output || 'nothing')", {"a": 1}),
        ("try { await tools.t({a: 1}) } catch (e) { text(e) }", {"a": 1}),
        ("// tools.no()\nconst s = 'tools.no()', r = /['\"]/; await tools.t()", {}),
    ],
)  # fmt: skip
def test_arguments_that_are_written_out_are_known(source, arguments):
    [call] = calls_in(source)
    assert (call.tool, call.known, call.arguments) == ("t", True, arguments)


@pytest.mark.parametrize(
    "source",
    [
        "await tools.t({plan: steps.map(step => ({step}))})",
        "await tools.t({...base, a: 1})",
        "await tools.t({cmd: `ls ${load('dir')}`})",
        "const plan = []; plan.push({step: 'a'}); await tools.t({plan})",
        "let a = 'x'; a = 'y'; await tools.t(a)",
        "const plan = []; fill(); await tools.t({plan}); function fill() { plan.push(1) }",
        "if (ok) { await tools.t({a: 1}) }",
        "while (await tools.t({a: 1})) text('again')",
        "ok ? await tools.t({a: 1}) : 0",
        "ok && await tools.t({a: 1})",
        "for (const x of xs) await tools.t({a: 1})",
        "const later = () => tools.t({a: 1})",
        "if (bad) exit(); await tools.t({a: 1})",
        "await tools.t({a: 1}); {{{",
        "await tools.t(" + "[" * 5000 + "]" * 5000 + ")",
    ],
    ids=lambda source: source[:50],
)
def test_whatever_would_need_running_is_not(source):
    assert [call.known for call in calls_in(source)] == [False]


def test_a_call_mapped_over_a_literal_list_is_one_call_for_each_item():
    source = """const workdir = "/w"; const jobs = [["a", "ls"], ["b", "pwd"]];
        await Promise.all(jobs.map(([name, cmd]) => tools.exec_command({cmd, workdir})));"""
    assert [(call.known, call.arguments) for call in calls_in(source)] == [
        (True, {"cmd": command, "workdir": "/w"}) for command in ("ls", "pwd")
    ]


@pytest.mark.parametrize(
    "source",
    [
        "const all = ['ls']; all.push(x); all.map(cmd => tools.exec_command({cmd}));",
        "['ls'].filter(f).map(cmd => tools.exec_command({cmd}));",
        "if (x) ['ls'].map(cmd => tools.exec_command({cmd}));",
        "['ls'].map(cmd => x && tools.exec_command({cmd}));",
        "[['a', 'ls']].map(([, cmd]) => tools.exec_command({cmd}));",
    ],
)
def test_a_mapped_call_is_unknown_if_its_list_or_its_running_is(source):
    assert [call.known for call in calls_in(source)] == [False]
