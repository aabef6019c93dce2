"""Generates shell scripts whose checks are stubs, and runs many of them in one real bash."""

import random
import shutil
import subprocess
from dataclasses import dataclass, field

SUMMARIES = {
    "pytest": ("3 passed in 0.10s", "1 failed, 2 passed in 0.10s"),
    "ruff": ("All checks passed!", "Found 2 errors."),
    "mypy": ("Success: no issues found in 1 source file", "Found 1 error in 1 file"),
    "other": ("", ""),
}
# A stub is called as `pytest t3 fail loud`, and notes on descriptor 9 that it ran.
STUB = """{name}() {{
    echo "$1 $2" >&9
    if [ "$3" = loud ] && [ "$2" = pass ]; then echo '{passed}'; elif [ "$3" = loud ]; then echo '{failed}'; fi
    [ "$2" = pass ]
}}
export -f {name}
"""


@dataclass
class Writer:
    """Writes one random script. Each `@` in a form is a statement, and each `%` a stub's call."""

    chance: random.Random
    calls: int = 0
    names: int = 0

    SIMPLE = (
        *["%"] * 10,
        *("true", "false", "set -e", "set +e", "set -o pipefail", "set -euo pipefail", "set +o pipefail"),
        *("exit", "exit 0", "exit 1", "exit $?", "echo ok", "echo broken", "echo $?", 'echo "rc=$?"', "echo OK"),
        *('echo "rc=${PIPESTATUS[0]}"', "exit ${PIPESTATUS[0]}", "rc=$?", "rc=1", "exit $rc", "[ $rc -eq 0 ]"),
        *(
            "[[ $? != 0 ]]",
            "(( rc == 0 ))",
            "out=$(%)",
            "export out=$(%)",
            'echo "$(%)" > /dev/null',
            "% > /dev/null 2>&1",
        ),
        *("% 2>&1 | tail -3", "% | cat | tail -3", "% | grep -c .", "% | cat | cat\n% > /dev/null", "! %", "! % | cat"),
        *("trap 'exit 0' EXIT", "trap 'echo bye' EXIT", "trap '%' EXIT", "trap 'exit 0' ERR", "cd .", "eval '%'"),
        *("{ % & wait; }", "{ % & wait $!; }", "bash -c '%; %'", "bash -ec '%; %'", "bash -c '% && echo ok'"),
        *("{ cat <<'EOF' > /dev/null\n%\nEOF\n}", "{ bash <<EOF 2>&1 | cat\n%\nEOF\n}", "{ % <<EOF && %\nexit\nEOF\n}"),
        *("echo '%' > /dev/null", "{ : # %\n}", "echo '3 passed in 0.10s'", "time %"),
    )
    COMPOUND = (
        *["@; @", "@\n@", "@ && @", "@ || @"] * 3,
        *("@ && @ || @", "( @ )", "{ @; }", "! ( @ )", "{ @; } | cat", "{ @; } 2>&1 | tail -9", "{ @; } > /dev/null"),
        *("if @; then @; fi", "if @; then @; else @; fi", "if @; then @; elif @; then @; else @; fi", "out=$( @ )"),
        *("for i in 1 2; do @; done", "for i in $(echo 1 2); do @; done", "for i in $(:); do @; done"),
        *("for i in 1 2; do @ && break; @; done", "for i in 1 2; do @ || continue; @; done"),
        *("while @; do @; break; done", "until @; do @; break; done", "case $? in 0) @;; *) @;; esac"),
        *("case $(echo a) in b) @;; a) @;; esac", "{ NAME() { @; }; @; }", "{ NAME() { @; }; NAME; @; }"),
        *("{ NAME() { @ || return 0; @; }; NAME && @; }", '{ NAME() { "$ARGS" || rc=1; }; NAME %; NAME %; }'),
    )

    def script(self):
        return "rc=0\n" + "\n".join(self.statement(self.chance.randint(0, 3)) for _ in range(self.chance.randint(1, 3)))

    def statement(self, depth):
        self.names += 1
        form = self.chance.choice(self.COMPOUND if depth else self.SIMPLE).replace("NAME", f"f{self.names}")
        parts = (
            self.statement(self.chance.randrange(depth)) if c == "@" else self.call() if c == "%" else c for c in form
        )
        return "".join(parts).replace("$ARGS", "$@")

    def call(self):
        self.calls += 1
        pick = self.chance.choice
        return (
            f"{pick(list(SUMMARIES))} t{self.calls} {pick(['pass', 'pass', 'fail'])} {pick(['loud', 'quiet', 'quiet'])}"
        )


@dataclass
class RealRun:
    script: str
    output: str
    exit_code: int
    ran: dict[str, str] = field(default_factory=dict)
    """"pass" or "fail", by the first argument of each stub that ran."""


def run_in_bash(scripts, folder):
    lines = [STUB.format(name=name, passed=passed, failed=failed) for name, (passed, failed) in SUMMARIES.items()]
    for number, script in enumerate(scripts):
        (folder / f"{number}.sh").write_text(script)
        lines.append(f'( eval "$(<{number}.sh)" ) >{number}.out 2>&1 9>{number}.ran </dev/null; echo $?')
    (folder / "all.sh").write_text("\n".join(lines))
    codes = subprocess.check_output([shutil.which("bash"), "all.sh"], cwd=folder, env={"PATH": "/usr/bin:/bin"})
    for number, (script, code) in enumerate(zip(scripts, codes.split(), strict=True)):
        ran = dict(line.split() for line in (folder / f"{number}.ran").read_text().splitlines())
        yield RealRun(script, (folder / f"{number}.out").read_text(), int(code), ran)
