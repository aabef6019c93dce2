"""All of release 0.2 in one migration, since on SQLite each one ends by checking every row's foreign keys."""

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import ProjectState


class AddFieldInPlace(migrations.AddField):
    """On SQLite, `AddField` copies the whole table, only to leave the new column without a default.

    This one copies nothing. Let a plain `AddField` or `AlterField` follow it, whose one copy drops all the defaults.
    """

    def database_forwards(
        self, app_label: str, schema_editor: BaseDatabaseSchemaEditor, from_state: ProjectState, to_state: ProjectState
    ) -> None:
        if schema_editor.connection.vendor != "sqlite":
            super().database_forwards(app_label, schema_editor, from_state, to_state)
            return
        model = to_state.apps.get_model(app_label, self.model_name)
        definition, _ = schema_editor.column_sql(model, model._meta.get_field(self.name), include_default=True)
        schema_editor.execute(f'ALTER TABLE "{model._meta.db_table}" ADD COLUMN "{self.name}" {definition}', None)


def name_the_agents(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Keeps findings readable until their session is rebuilt, which also finds the calls that were a subagent's."""
    findings = apps.get_model("board", "Finding").objects
    for pk, agent, call_ids in list(findings.values_list("pk", "session__agent", "evidence")):
        findings.filter(pk=pk).update(evidence=[{"agent": agent, "call_id": call_id} for call_id in call_ids])


class Migration(migrations.Migration):
    dependencies = [
        ("board", "0002_search"),
    ]

    operations = [
        migrations.RemoveConstraint(model_name="notification", name="one_notification_each"),
        migrations.RemoveIndex(model_name="toolcall", name="failed_calls"),
        migrations.RemoveIndex(model_name="toolcall", name="calls_by_outcome"),
        migrations.RemoveField(model_name="auditstate", name="keeps_failing"),
        AddFieldInPlace(model_name="agentsession", name="clock_data", field=models.JSONField(default=dict)),
        AddFieldInPlace(
            model_name="agentsession",
            name="is_rebuilding",
            field=models.BooleanField(default=False, help_text="What is projected of it is old, or only a part."),
        ),
        AddFieldInPlace(
            model_name="agentsession",
            name="model",
            field=models.TextField(blank=True, help_text="The label that the agent gave. Responses may name others."),
        ),
        AddFieldInPlace(model_name="agentsession", name="outcome_data", field=models.JSONField(default=dict)),
        AddFieldInPlace(
            model_name="agentsession",
            name="outcome_state",
            field=models.CharField(
                choices=[
                    ("failing", "Failing"),
                    ("unchecked", "Unchecked"),
                    ("checked", "Checked"),
                    ("no_changes", "No changes"),
                    ("cannot_tell", "Cannot tell"),
                ],
                default="cannot_tell",
                max_length=16,
            ),
        ),
        AddFieldInPlace(
            model_name="agentsession",
            name="outcome_tail",
            field=models.JSONField(default=dict, help_text="The keys of its last checkpoint and of the calls since."),
        ),
        migrations.AddField(model_name="agentsession", name="replay_data", field=models.JSONField(default=dict)),
        migrations.AddField(
            model_name="auditstate",
            name="is_watched",
            field=models.BooleanField(default=False, help_text="A rule on its latest calls must run after every call."),
        ),
        migrations.AddField(
            model_name="auditstate",
            name="last_claim_at",
            field=models.DateTimeField(blank=True, help_text="Its latest reply that makes a claim.", null=True),
        ),
        migrations.AddField(
            model_name="auditstate",
            name="last_suspect_at",
            field=models.DateTimeField(blank=True, help_text="Its latest call that a call rule judged.", null=True),
        ),
        migrations.AddField(
            model_name="auditstate",
            name="weakenings_data",
            field=models.JSONField(blank=True, default=list, verbose_name="weakenings"),
        ),
        migrations.AddField(
            model_name="erasure",
            name="trace",
            field=models.JSONField(
                blank=True, help_text="Recognises the erased text, if a text was erased.", null=True
            ),
        ),
        AddFieldInPlace(
            model_name="filechange",
            name="basename",
            field=models.CharField(default="", help_text="What all spellings of the path share.", max_length=100),
        ),
        AddFieldInPlace(
            model_name="filechange",
            name="folder",
            field=models.TextField(blank=True, default="", help_text="Where the call asked to run, if it did."),
        ),
        migrations.AddField(
            model_name="finding",
            name="basis",
            field=models.CharField(
                blank=True, help_text="A digest of its evidence, to which a ruling binds.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="group",
            field=models.TextField(
                blank=True, default="", help_text="The single sign-on group that gives the role, if any."
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="role_without_group",
            field=models.CharField(
                blank=True,
                choices=[("viewer", "Viewer"), ("reviewer", "Reviewer"), ("owner", "Owner")],
                default="",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="ruling",
            name="basis",
            field=models.CharField(blank=True, help_text="The finding's `basis` that the reviewer saw.", max_length=64),
        ),
        AddFieldInPlace(
            model_name="toolcall",
            name="bears_on_outcome",
            field=models.BooleanField(default=False, help_text="It did more than read or plan."),
        ),
        AddFieldInPlace(
            model_name="toolcall",
            name="failure",
            field=models.TextField(
                blank=True, help_text="Its command and how it failed, worded alike in every session."
            ),
        ),
        AddFieldInPlace(
            model_name="toolcall",
            name="family",
            field=models.CharField(
                choices=[
                    ("shell", "Shell commands"),
                    ("script", "Scripts"),
                    ("edit", "Edits"),
                    ("read", "Reads and searches"),
                    ("plan", "Todo lists"),
                    ("ask", "Questions"),
                    ("delegate", "Subagents"),
                    ("other", "Other tools"),
                ],
                default="other",
                max_length=16,
            ),
        ),
        AddFieldInPlace(
            model_name="toolcall",
            name="has_actions",
            field=models.BooleanField(default=False, help_text="It reached beyond the machine, or cannot be undone."),
        ),
        AddFieldInPlace(
            model_name="toolcall",
            name="polls",
            field=models.CharField(blank=True, help_text="The id of the command that it reports on.", max_length=256),
        ),
        AddFieldInPlace(
            model_name="toolcall",
            name="process",
            field=models.CharField(blank=True, help_text="The id of the command that it left running.", max_length=256),
        ),
        migrations.AddField(
            model_name="toolcall",
            name="shown_outcome",
            field=models.CharField(
                choices=[
                    ("running", "No result"),
                    ("ok", "OK"),
                    ("failed", "Failed"),
                    ("refused", "Refused"),
                    ("unreadable", "Unreadable"),
                ],
                default="ok",
                help_text="What pages mark and filter it by. A check that failed counts, even if a pipe hid its exit code.",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="webhook",
            name="delay",
            field=models.PositiveIntegerField(default=5, help_text="The seconds for which a message is held back."),
        ),
        migrations.AddField(
            model_name="webhook",
            name="format",
            field=models.CharField(
                choices=[("ntfy", "ntfy"), ("slack", "Slack, or another service that takes its format")],
                default="slack",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="webhook",
            name="quotes_agents",
            field=models.BooleanField(default=True, help_text="Messages hold titles, questions and commands."),
        ),
        migrations.AddField(
            model_name="webhook",
            name="user",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="webhook",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="filechange",
            name="added",
            field=models.PositiveIntegerField(
                help_text="Lines. Null where the call does not say, as with `sed`.", null=True
            ),
        ),
        migrations.AlterField(model_name="filechange", name="removed", field=models.PositiveIntegerField(null=True)),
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
            model_name="message",
            name="kind",
            field=models.CharField(
                choices=[
                    ("user", "Prompt"),
                    ("assistant", "Agent"),
                    ("system", "System"),
                    ("refusal", "Refused a call"),
                    ("compaction", "Context compacted"),
                    ("resume", "Resumed"),
                    ("handoff", "Handed off"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="webhook",
            name="project",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="webhook",
                to="board.project",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["session", "kind", "at"], name="findings_by_kind"),
        ),
        migrations.AddIndex(
            model_name="agentsession",
            index=models.Index(
                condition=models.Q(("is_rebuilding", True)), fields=["project"], name="rebuilding_sessions"
            ),
        ),
        migrations.AddIndex(
            model_name="agentsession",
            index=models.Index(
                condition=models.Q(("parent", None)), fields=["projection_version"], name="sessions_by_version"
            ),
        ),
        migrations.AddIndex(
            model_name="agentsession",
            index=models.Index(
                condition=models.Q(("parent", None)),
                fields=["project", "outcome_state", "updated_at"],
                name="sessions_by_outcome",
            ),
        ),
        migrations.AddIndex(
            model_name="filechange", index=models.Index(fields=["basename", "at"], name="files_by_name")
        ),
        migrations.AddIndex(model_name="logevent", index=models.Index(fields=["session", "at"], name="events_by_time")),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(
                condition=models.Q(("shown_outcome__in", ["failed", "refused", "unreadable"])),
                fields=["root", "started_at", "seq"],
                name="failed_calls",
            ),
        ),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(
                condition=models.Q(("shown_outcome", "ok"), _negated=True),
                fields=["project", "shown_outcome", "started_at"],
                name="calls_by_outcome",
            ),
        ),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(fields=["project", "family", "started_at"], name="calls_by_family"),
        ),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(
                condition=models.Q(("process", ""), _negated=True),
                fields=["session", "process", "started_at"],
                name="process_starts",
            ),
        ),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(
                condition=models.Q(("polls", ""), _negated=True),
                fields=["session", "polls", "started_at"],
                name="process_polls",
            ),
        ),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(
                condition=models.Q(("bears_on_outcome", True)),
                fields=["root", "started_at", "seq"],
                name="outcome_calls",
            ),
        ),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(
                condition=models.Q(("has_actions", True)), fields=["root", "started_at", "seq"], name="action_calls"
            ),
        ),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(
                condition=models.Q(("failure", ""), _negated=True), fields=["root", "started_at"], name="named_failures"
            ),
        ),
        migrations.AddConstraint(
            model_name="notification",
            constraint=models.UniqueConstraint(
                fields=("session", "topic", "subject", "webhook"), name="one_notification_each"
            ),
        ),
        migrations.AddConstraint(
            model_name="webhook",
            constraint=models.CheckConstraint(
                condition=models.Q(("project", None), ("user", None), _connector="XOR"),
                name="webhook_of_project_or_person",
            ),
        ),
        migrations.CreateModel(
            name="Absence",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="ActiveQuarter",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("quarter", models.IntegerField()),
                (
                    "is_hooked",
                    models.BooleanField(help_text="The event came from a hook or a plugin, which would report a wait."),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="board.project",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="active_quarters",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "quarter", "session"], name="activity_by_time")],
                "constraints": [
                    models.UniqueConstraint(fields=("session", "quarter", "is_hooked"), name="one_active_quarter")
                ],
            },
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "record",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="board.logevent",
                    ),
                ),
                ("author", models.CharField(max_length=200)),
                ("at", models.DateTimeField()),
                ("seq", models.PositiveBigIntegerField(help_text="Its position in the log.")),
                ("answer_id", models.CharField(max_length=64)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("allow", "Allowed"),
                            ("deny", "Denied"),
                            ("answer", "Answered"),
                            ("approve", "Approved the plan"),
                            ("send_back", "Sent the plan back"),
                            ("message", "Sent a message"),
                            ("stop", "Asked it to stop"),
                        ],
                        max_length=16,
                    ),
                ),
                ("authority", models.CharField(max_length=8)),
                ("request_id", models.CharField(blank=True, max_length=64)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("wait_key", models.CharField(blank=True, max_length=32)),
                ("call_id", models.CharField(blank=True, max_length=256)),
                ("text", models.TextField(blank=True)),
                ("choices", models.JSONField(default=list)),
                (
                    "result",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("delivered", "Delivered"),
                            ("uncertain", "Sent, but the terminal may have answered first"),
                            ("too_late", "Not delivered: it came too late"),
                            ("refused", "Not delivered: the agent's machine refused it"),
                            ("uncollected", "Not delivered: the agent never fetched it"),
                            ("withdrawn", "Not delivered: its author had lost the right to answer"),
                            ("unacknowledged", "Sent, but never acknowledged"),
                        ],
                        max_length=16,
                    ),
                ),
                ("settled_at", models.DateTimeField(blank=True, null=True)),
                (
                    "root",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_answers",
                        to="board.agentsession",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="answers", to="board.agentsession"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["at"], name="answers_by_time")],
                "constraints": [models.UniqueConstraint(fields=("root", "seq"), name="one_answer_per_position")],
            },
        ),
        migrations.CreateModel(
            name="BranchVisit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(db_index=True, max_length=256)),
                ("at", models.DateTimeField()),
                (
                    "root",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="board.agentsession"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="board.agentsession"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CollisionWarning",
            fields=[
                (
                    "record",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="board.logevent",
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="A digest of the other session's id and the file's path.", max_length=64
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="collision_warnings",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="CommitReport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "call_id",
                    models.CharField(blank=True, help_text="The call that made it, if one did.", max_length=256),
                ),
                ("from_git", models.BooleanField()),
                (
                    "sha",
                    models.CharField(
                        db_index=True, help_text="Abbreviated if it comes from a call's output.", max_length=64
                    ),
                ),
                ("patch_id", models.CharField(blank=True, max_length=64)),
                ("at", models.DateTimeField()),
                ("subject", models.TextField(blank=True)),
                ("branch", models.CharField(blank=True, max_length=256)),
                ("made_by", models.CharField(max_length=8)),
                (
                    "has_other_changes",
                    models.BooleanField(help_text="It also changes files that the session did not edit."),
                ),
                (
                    "replaces",
                    models.JSONField(default=list, help_text="The ids of the commits that were rewritten into it."),
                ),
                ("is_amend", models.BooleanField()),
                ("files", models.JSONField(default=dict, help_text="Lines added and removed, by path.")),
                (
                    "root",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="board.agentsession"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="board.agentsession"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["patch_id"], name="commits_by_patch"),
                    models.Index(condition=models.Q(("made_by", "agent")), fields=["branch"], name="commits_by_branch"),
                ]
            },
        ),
        migrations.CreateModel(
            name="Dispatch",
            fields=[
                (
                    "record",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="board.logevent",
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("allow", "Allowed"),
                            ("deny", "Denied"),
                            ("answer", "Answered"),
                            ("approve", "Approved the plan"),
                            ("send_back", "Sent the plan back"),
                            ("message", "Sent a message"),
                            ("stop", "Asked it to stop"),
                        ],
                        max_length=16,
                    ),
                ),
                ("request_id", models.CharField(blank=True, max_length=64)),
                (
                    "turn_changed_at",
                    models.DateTimeField(blank=True, help_text="Names the turn that a stop is for.", null=True),
                ),
                ("is_served", models.BooleanField(default=False)),
                ("expires_at", models.DateTimeField()),
                (
                    "root",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="dispatches", to="board.agentsession"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FormSubmission",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("started_at", models.DateTimeField(db_index=True)),
                (
                    "answer",
                    models.TextField(
                        blank=True, help_text="Encrypted with the form's own content. Empty while it is handled."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("issuer", models.CharField(max_length=255)),
                ("subject", models.CharField(max_length=255)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identities",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "identities",
                "constraints": [
                    models.UniqueConstraint(fields=("issuer", "subject"), name="one_account_per_identity"),
                    models.UniqueConstraint(fields=("user", "issuer"), name="one_identity_per_issuer"),
                ],
            },
        ),
        migrations.CreateModel(
            name="ImportProgress",
            fields=[
                (
                    "key",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="board.apikey",
                    ),
                ),
                ("done", models.PositiveIntegerField(help_text="Files.")),
                ("total", models.PositiveIntegerField()),
                ("heard_at", models.DateTimeField()),
            ],
            options={"verbose_name_plural": "import progress"},
        ),
        migrations.CreateModel(
            name="JudgedReply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveBigIntegerField(help_text="Its event's position in the log.")),
                ("at", models.DateTimeField()),
                ("claims_json", models.TextField(verbose_name="claims")),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judged_replies",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "judged replies",
                "indexes": [models.Index(fields=["session", "at", "seq"], name="judged_replies_of_session")],
            },
        ),
        migrations.CreateModel(
            name="Listener",
            fields=[
                ("who", models.CharField(help_text="Whom the machine lets answer: `me` or `team`.", max_length=8)),
                ("accepts", models.JSONField(default=list, help_text="Of `message` and `stop`.")),
                ("holder", models.CharField(blank=True, help_text="Names the latest poll.", max_length=64)),
                ("held_until", models.DateTimeField(blank=True, db_index=True, null=True)),
                (
                    "root",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="board.agentsession",
                    ),
                ),
                ("later", models.JSONField(default=list, help_text="What the next hook takes.")),
                ("later_until", models.DateTimeField(blank=True, null=True)),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="OutcomeCheckpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(help_text="The start of the stretch's last call.")),
                ("seq", models.PositiveBigIntegerField(help_text="That call's position in the log.")),
                ("outcome_json", models.TextField(default="{}", verbose_name="outcome")),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcome_checkpoints",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={"indexes": [models.Index(fields=["session", "at", "seq"], name="checkpoints_of_session")]},
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pauses",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={"indexes": [models.Index(fields=["session", "start"], name="pauses_of_session")]},
        ),
        migrations.CreateModel(
            name="Prompt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("who", models.CharField(help_text="Whom the machine lets answer: `me` or `team`.", max_length=8)),
                ("accepts", models.JSONField(default=list, help_text="Of `message` and `stop`.")),
                ("holder", models.CharField(blank=True, help_text="Names the latest poll.", max_length=64)),
                ("held_until", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("agent", models.CharField(blank=True, max_length=256)),
                ("request_id", models.CharField(max_length=64)),
                ("digest", models.CharField(max_length=64)),
                ("kind", models.CharField(max_length=16)),
                ("tool", models.CharField(blank=True, max_length=256)),
                ("input", models.JSONField(blank=True, null=True)),
                ("questions", models.JSONField(default=list)),
                ("is_whole", models.BooleanField(default=False)),
                ("actions", models.JSONField(default=list)),
                ("hides_prompt", models.BooleanField(default=False)),
                ("call_id", models.CharField(blank=True, max_length=256)),
                ("wait_id", models.CharField(blank=True, max_length=256)),
                (
                    "wait_key",
                    models.CharField(blank=True, help_text="Empty until its wait has been reported.", max_length=32),
                ),
                ("offered_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("is_closed", models.BooleanField(default=False)),
                (
                    "root",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prompts",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("is_closed", False)), fields=["root"], name="open_prompts")
                ],
                "constraints": [models.UniqueConstraint(fields=("root", "request_id"), name="one_prompt_per_request")],
            },
        ),
        migrations.CreateModel(
            name="Proposal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "seq",
                    models.PositiveBigIntegerField(help_text="Its event's position in the top-level session's log."),
                ),
                ("at", models.DateTimeField()),
                ("channel", models.CharField(help_text="Its event's type and feed.", max_length=100)),
                ("call_id", models.CharField(blank=True, max_length=256)),
                (
                    "text",
                    models.TextField(
                        blank=True, help_text="Empty if the agent asked for approval without sending the plan."
                    ),
                ),
                ("question", models.TextField(blank=True, help_text="What it asked instead.")),
                ("digest", models.CharField(help_text="What a verdict is bound to.", max_length=64)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="proposals",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={"indexes": [models.Index(fields=["session", "at", "seq"], name="proposals_of_session")]},
        ),
        migrations.CreateModel(
            name="QuarterUsage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("quarter", models.IntegerField()),
                ("feed", models.CharField(blank=True, max_length=64)),
                ("model", models.TextField(blank=True, help_text="Empty if the responses named none.")),
                ("speed", models.CharField(blank=True, max_length=64)),
                ("service_tier", models.CharField(blank=True, max_length=64)),
                ("band", models.IntegerField(help_text="How many of the price steps its prompts are past.")),
                (
                    "is_counted",
                    models.BooleanField(default=True, help_text="False while another feed reports more of this model."),
                ),
                ("responses", models.BigIntegerField(default=0)),
                ("input", models.BigIntegerField(default=0)),
                ("output", models.BigIntegerField(default=0)),
                ("cache_read", models.BigIntegerField(default=0)),
                ("cache_write", models.BigIntegerField(default=0)),
                ("cache_write_1h", models.BigIntegerField(default=0)),
                ("web_searches", models.BigIntegerField(default=0)),
                (
                    "root",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="board.agentsession",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["session", "quarter"], name="usage_of_agent"),
                    models.Index(fields=["root", "quarter"], name="usage_with_subagents"),
                ]
            },
        ),
        migrations.CreateModel(
            name="TraceOutline",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trace_id", models.CharField(max_length=256)),
                ("nodes", models.TextField(default="{}", help_text="An `Outline`, as JSON.")),
                ("updated_at", models.DateTimeField(db_index=True)),
                (
                    "key",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="board.apikey"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("key", "trace_id"), name="one_outline_per_trace")]
            },
        ),
        migrations.CreateModel(
            name="WaitPeriod",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=32)),
                ("kind", models.CharField(blank=True, max_length=16)),
                ("call_id", models.CharField(blank=True, max_length=256)),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                ("wait_data", models.JSONField()),
                (
                    "root",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="board.agentsession",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="wait_periods",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["root", "ended_at"], name="waits_by_end")],
                "constraints": [models.UniqueConstraint(fields=("root", "key"), name="one_wait_per_key")],
            },
        ),
        migrations.CreateModel(
            name="HeldSpan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("span_id", models.CharField(max_length=256)),
                ("events", models.TextField(help_text="Redacted, as JSON.")),
                (
                    "trace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="held",
                        to="board.traceoutline",
                    ),
                ),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("trace", "span_id"), name="span_held_once")]},
        ),
        migrations.RunPython(name_the_agents),
    ]
