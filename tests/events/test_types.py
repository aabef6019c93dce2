import pytest

from todoboard.events.types import InvalidEventError, parse_event


@pytest.mark.parametrize("moment", ["0001-01-01T00:00:00+14:00", "1969-12-31T00:00:00Z", "9999-12-31T23:59:59-12:00"])
def test_an_implausible_time_is_refused_with_the_limit_and_the_cure(moment):
    with pytest.raises(InvalidEventError, match=r"^at: send a time in a year from 1970 to 8999, or none$"):
        parse_event({"session": "s", "type": "state", "state": "idle", "at": moment})
