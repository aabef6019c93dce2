from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from sessions.templatetags.reading import dated_clock, period, took


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(20, "18:46"), (50, "18:46–18:47"), (86400, "18:46–7 Apr, 18:46"), (364 * 86400, "18:46–5 Apr 2021, 18:46")],
)
def test_a_period_does_not_repeat_what_its_ends_share(seconds, shown):
    start = datetime(2020, 4, 6, 18, 46, 15, tzinfo=UTC)
    with timezone.override(UTC):
        assert period(start, start + timedelta(seconds=seconds)) == f"6 Apr 2020, {shown}"


@pytest.mark.parametrize(("seconds", "shown"), [(0.01, ""), (9.94, "9.9 s"), (9.97, "10 s"), (94, "1 min")])
def test_only_a_length_under_ten_seconds_has_a_decimal(seconds, shown):
    assert took(timedelta(seconds=seconds)) == shown


def test_a_time_names_its_day_unless_that_is_today():
    with timezone.override(UTC):
        assert strip_tags(dated_clock(timezone.now().replace(hour=9, minute=5))) == "09:05"
        assert strip_tags(dated_clock(datetime(2020, 4, 6, 18, 46, tzinfo=UTC))) == "6 Apr 2020, 18:46"
