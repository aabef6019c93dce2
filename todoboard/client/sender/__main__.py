"""`python -m todoboard.client.sender SPOOL`: detach from the agent, hold the spool's lock, and send."""

import logging
import os
import sys
import threading
import time
from contextlib import suppress

from todoboard.client.locking import wait_for_lock
from todoboard.client.sender.head_start import send_first_records
from todoboard.client.spool import Spool
from todoboard.client.waking import wake_sender

_HANDOVER_SECONDS = 0.2


def main(folder: str) -> None:
    """Run the sender for the spool in this folder."""
    # The agent may wait for a pipe that came down to us to close, or want to delete its working folder.
    os.closerange(3, 4096)
    os.chdir(os.path.abspath(os.sep))
    logging.basicConfig(format="%(asctime)s %(message)s")
    spool = Spool(folder)
    if (lock := _take_lock(spool)) is None:
        return
    threading.Thread(target=_exit_with_folder, args=(spool, os.fstat(lock)), daemon=True).start()
    sent = send_first_records(spool)

    from todoboard.client.sender.loop import Sender

    for other in Spool.all():  # A reboot leaves no sender for a key that is no longer in use.
        if other.records():
            wake_sender(other)
    went_idle = Sender(spool).run(already_sent=sent)
    os.close(lock)
    if went_idle and spool.records():  # Written just now, by a hook that saw our lock and started nobody.
        wake_sender(spool)


def _take_lock(spool: Spool) -> int | None:
    with suppress(OSError):
        if os.path.samestat(os.fstat(0), os.stat(spool.lock_path)):
            lock = os.dup(0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            return lock
    with suppress(OSError):
        return wait_for_lock(spool.lock_path, _HANDOVER_SECONDS)  # On Windows our starter holds it for a moment more.
    return None


def _exit_with_folder(spool: Spool, lock: os.stat_result) -> None:
    """In a thread of its own, since the sender may be stuck in a request."""
    with suppress(OSError):
        while os.path.samestat(lock, os.stat(spool.lock_path)) and os.path.isdir(spool.queue):
            time.sleep(0.2)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
