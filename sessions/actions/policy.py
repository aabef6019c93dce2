"""Changing a project's retention period and redaction patterns."""

from django.db import transaction

from sessions.actions.log_entries import Actor, record_in_project
from sessions.log_entries.erasure import PatternsSet, RetentionSet
from sessions.models import Policy, Project
from sessions.privacy.patterns import lines_of, validate_patterns


def set_retention(project: Project, days: int | None, by: Actor) -> None:
    with transaction.atomic():
        policy, _ = Policy.objects.select_for_update().get_or_create(project=project)
        if policy.retention_days != days:
            policy.retention_days = days
            policy.clean_fields()
            policy.save(update_fields=["retention_days"])
            record_in_project(project, RetentionSet(days=days), by)


def set_patterns(project: Project, patterns: str, by: Actor) -> None:
    validate_patterns(patterns)
    with transaction.atomic():
        policy, _ = Policy.objects.select_for_update().get_or_create(project=project)
        old, new = set(lines_of(policy.patterns)), set(lines_of(patterns))
        policy.patterns = "\n".join(lines_of(patterns))
        policy.save(update_fields=["patterns"])
        if old != new:
            record_in_project(project, PatternsSet(added=len(new - old), removed=len(old - new)), by)
