from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from sessions.templatetags.reading import period


@pytest.mark.parametrize(("seconds", "shown"), [(20, "18:46"), (50, "18:46–18:47"), (86400, "18:46–7 Apr, 18:46")])
def test_a_period_does_not_repeat_what_its_ends_share(seconds, shown):
    start = datetime(2020, 4, 6, 18, 46, 15, tzinfo=UTC)
    with timezone.override(UTC):
        assert period(start, start + timedelta(seconds=seconds)) == f"6 Apr 2020, {shown}"
