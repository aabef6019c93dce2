"""A step may have several findings, and a finding names the agent of each call that it cites."""

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def name_the_agents(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Keeps findings readable until their session is rebuilt, which also finds the calls that were a subagent's."""
    findings = apps.get_model("board", "Finding").objects
    for pk, agent, call_ids in list(findings.values_list("pk", "session__agent", "evidence")):
        findings.filter(pk=pk).update(evidence=[{"agent": agent, "call_id": call_id} for call_id in call_ids])


class Migration(migrations.Migration):
    dependencies = [("board", "0002_search")]

    operations = [
        migrations.AlterField(
            model_name="finding",
            name="step",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="findings",
                to="board.planstep",
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="evidence",
            field=models.JSONField(default=list, help_text="Calls, each as its `agent` and `call_id`."),
        ),
        migrations.AlterField(
            model_name="finding",
            name="kind",
            field=models.CharField(help_text="A rule's kind, or a notice's kind.", max_length=32),
        ),
        migrations.RenameField(model_name="auditstate", old_name="keeps_failing", new_name="is_watched"),
        migrations.AlterField(
            model_name="auditstate",
            name="is_watched",
            field=models.BooleanField(default=False, help_text="A rule on its latest calls must run after every call."),
        ),
        migrations.AddIndex(
            model_name="agentsession",
            index=models.Index(
                condition=models.Q(("parent", None)), fields=["projection_version"], name="sessions_by_version"
            ),
        ),
        migrations.RunPython(name_the_agents),
    ]
