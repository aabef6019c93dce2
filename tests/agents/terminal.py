"""A pseudo-terminal, for what agents do only in front of a person."""

import os
import pty
import re
import signal
import subprocess
import termios
import threading
import time
from contextlib import suppress

from tests.support.server import eventually


class Terminal:
    def __init__(self, command, env, cwd):
        self._keyboard, screen = pty.openpty()
        termios.tcsetwinsize(screen, (40, 120))
        streams = {"stdin": screen, "stdout": screen, "stderr": screen}
        env = {**env, "TERM": "xterm-256color"}
        self._process = subprocess.Popen(command, env=env, cwd=cwd, start_new_session=True, **streams)
        os.close(screen)
        self._shown = b""
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._keyboard)
        print(self._text()[-2000:])  # pytest shows this if the test fails.

    def wait_for(self, words):
        """Programs place words with escape codes as often as with spaces, so neither counts."""
        eventually(lambda: self.has_shown(words), seconds=60)

    def has_shown(self, words):
        return words.replace(" ", "") in self._text().replace(" ", "")

    def forget(self):
        """From now on, `wait_for` counts only what is drawn anew."""
        self._shown = b""

    def press(self, keys):
        os.write(self._keyboard, keys.encode())
        time.sleep(1)

    def say(self, words):
        self.press(words)
        self.press("\r")

    def kill(self):
        self._process.kill()

    def press_enter_until(self, is_done):
        eventually(lambda: self.press("\r") or is_done())

    def _text(self):
        return re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]", "", self._shown.decode(errors="replace"))

    def _watch(self):
        with suppress(OSError):
            while output := os.read(self._keyboard, 65536):
                self._shown += output
