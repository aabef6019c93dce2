import os
import threading

from todoboard.client.locking import is_locked, try_lock, wait_for_lock


def test_looking_at_a_lock_leaves_it_as_it_was(tmp_path):
    path = str(tmp_path / "lock")
    assert not is_locked(path)
    held = try_lock(path)
    assert is_locked(path)
    assert try_lock(path) is None
    os.close(held)
    assert not is_locked(path)


def test_waiting_ends_with_the_lock_or_with_the_time(tmp_path):
    path = str(tmp_path / "lock")
    held = try_lock(path)
    assert wait_for_lock(path, 0.05) is None
    threading.Timer(0.05, os.close, [held]).start()
    taken = wait_for_lock(path, 30)
    assert is_locked(path)
    os.close(taken)
