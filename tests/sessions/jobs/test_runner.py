from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import OperationalError

from sessions.jobs import runner


def test_a_job_says_once_an_outage_that_it_waits_for_the_database(monkeypatch):
    away = OperationalError()
    job = Mock(__name__="job", side_effect=[away, away, away, None, away, away, SystemExit])
    monkeypatch.setattr(runner, "logger", logger := Mock())
    monkeypatch.setattr(runner, "connection", Mock())
    with pytest.raises(SystemExit):
        runner._repeat(job, timedelta(0))
    assert logger.warning.call_count == 2
