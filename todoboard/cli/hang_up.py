"""What a command does when its terminal closes."""

import signal
import sys


def terminate_on_hang_up() -> None:
    """Treat SIGHUP as SIGTERM, so that the command can clean up. Under `nohup` the signal stays ignored."""
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
