import uuid

import django.contrib.auth.models
import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("is_demo", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                ("date_joined", models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined")),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="SignInThrottle",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("ends_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="policy",
                        serialize=False,
                        to="board.project",
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                    ),
                ),
                ("patterns", models.TextField(blank=True, help_text="Regular expressions, one a line.")),
                ("has_erasures", models.BooleanField(default=False)),
                (
                    "scrubs_due",
                    models.PositiveIntegerField(
                        default=0, help_text="Erasures that may linger in the database's files."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "policies",
            },
        ),
        migrations.CreateModel(
            name="ErasedSession",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(unique=True)),
                ("name_digest", models.CharField(max_length=64)),
                ("erased_at", models.DateTimeField()),
                (
                    "undated",
                    models.JSONField(
                        default=list, help_text="Digests of the ids of events that their time does not betray."
                    ),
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
            ],
            options={
                "indexes": [models.Index(fields=["project", "name_digest"], name="erased_sessions_by_name")],
            },
        ),
        migrations.CreateModel(
            name="ProjectEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveBigIntegerField(verbose_name="position")),
                ("type", models.CharField(max_length=32)),
                ("at", models.DateTimeField()),
                (
                    "writer",
                    models.CharField(help_text="A key's prefix, a person, or a part of todoboard.", max_length=200),
                ),
                (
                    "payload",
                    models.TextField(
                        blank=True, help_text="Once erased, an event's has no content and an act's is empty."
                    ),
                ),
                ("salt", models.CharField(blank=True, help_text="Empty once erased.", max_length=32)),
                ("digest", models.CharField(max_length=64)),
                ("hash", models.CharField(max_length=64)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="log",
                        to="board.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "seq"), name="one_project_event_per_position")
                ],
            },
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.CharField(max_length=2000)),
                (
                    "secret",
                    models.CharField(help_text="Signs each message, so it cannot be stored hashed.", max_length=64),
                ),
                ("topics", models.JSONField(default=list)),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="webhook", to="board.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AgentSession",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True, verbose_name="id")),
                ("name", models.CharField(help_text="The agent's own name for the session.", max_length=256)),
                ("agent", models.CharField(blank=True, help_text="The subagent's name.", max_length=256)),
                ("log_length", models.PositiveBigIntegerField(default=0)),
                ("head", models.CharField(blank=True, max_length=64, verbose_name="head hash")),
                ("received_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("projection_version", models.PositiveIntegerField(default=0)),
                ("summary_data", models.JSONField(default=dict)),
                ("title", models.TextField(blank=True)),
                ("source", models.TextField(blank=True)),
                ("repository", models.TextField(blank=True)),
                ("branch", models.TextField(blank=True)),
                (
                    "person",
                    models.TextField(blank=True, help_text="The owner's name, or else the label that the agent gave."),
                ),
                ("state", models.CharField(default="working", max_length=8)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "updated_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Its latest event, or its subagents'."
                    ),
                ),
                ("call_count", models.PositiveIntegerField(default=0)),
                ("plan_data", models.JSONField(default=dict)),
                ("plan_folded_until", models.DateTimeField(blank=True, null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subagents",
                        to="board.agentsession",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="board.project",
                    ),
                ),
            ],
            options={
                "verbose_name": "session",
                "indexes": [
                    models.Index(
                        condition=models.Q(("parent", None)), fields=["project", "updated_at"], name="recent_sessions"
                    ),
                    models.Index(
                        condition=models.Q(("parent", None)), fields=["project", "started_at"], name="sessions_by_start"
                    ),
                    models.Index(condition=models.Q(("parent__isnull", False)), fields=["parent"], name="subagents"),
                    models.Index(condition=models.Q(("state", "waiting")), fields=["project"], name="waiting_sessions"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "name", "agent"), name="one_session_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="PasswordReset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("reviewer", "Reviewer"), ("owner", "Owner")], max_length=16
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="board.project"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "user"), name="one_role_per_project")],
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("reviewer", "Reviewer"), ("owner", "Owner")], max_length=16
                    ),
                ),
                ("note", models.CharField(blank=True, help_text="Whom it is meant for.", max_length=100)),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="board.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=100)),
                ("scope", models.CharField(choices=[("write", "Write"), ("read", "Read")], max_length=8)),
                (
                    "prefix",
                    models.CharField(
                        help_text="The key's first characters, which name it.", max_length=16, unique=True
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keys",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="keys", to="board.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
            },
        ),
        migrations.CreateModel(
            name="SignInLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AuditState",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="audit_state",
                        serialize=False,
                        to="board.agentsession",
                    ),
                ),
                ("reports_calls", models.BooleanField(default=False, help_text="It has sent more than its todo list.")),
                (
                    "keeps_failing",
                    models.BooleanField(
                        default=False, help_text="Enough of its latest calls failed for it to be stuck."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LogEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveBigIntegerField(verbose_name="position")),
                ("type", models.CharField(max_length=32)),
                ("at", models.DateTimeField()),
                (
                    "writer",
                    models.CharField(help_text="A key's prefix, a person, or a part of todoboard.", max_length=200),
                ),
                (
                    "payload",
                    models.TextField(
                        blank=True, help_text="Once erased, an event's has no content and an act's is empty."
                    ),
                ),
                ("salt", models.CharField(blank=True, help_text="Empty once erased.", max_length=32)),
                ("digest", models.CharField(max_length=64)),
                ("hash", models.CharField(max_length=64)),
                ("agent", models.CharField(blank=True, max_length=256)),
                ("feed", models.CharField(blank=True, help_text="Empty for a person's act.", max_length=64)),
                ("source_id", models.CharField(blank=True, help_text="Recognises a resend.", max_length=256)),
                ("call_id", models.CharField(blank=True, max_length=256)),
                ("received_at", models.DateTimeField()),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="log",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "verbose_name": "event",
                "indexes": [
                    models.Index(fields=["session", "source_id"], name="events_by_source_id"),
                    models.Index(fields=["session", "call_id"], name="events_by_call"),
                    models.Index(condition=models.Q(("feed", "")), fields=["session", "seq"], name="acts_by_session"),
                ],
                "constraints": [models.UniqueConstraint(fields=("session", "seq"), name="one_event_per_position")],
            },
        ),
        migrations.CreateModel(
            name="Dismissal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("log_length", models.PositiveBigIntegerField()),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="dismissals", to="board.agentsession"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("session", "user"), name="one_dismissal_per_person")],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "seq",
                    models.PositiveBigIntegerField(help_text="Its event's position in the top-level session's log."),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("user", "Prompt"),
                            ("assistant", "Agent"),
                            ("system", "System"),
                            ("compaction", "Context compacted"),
                            ("resume", "Resumed"),
                            ("handoff", "Handed off"),
                        ],
                        max_length=16,
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "is_landmark",
                    models.BooleanField(default=False, help_text="A prompt or a marker, which is never folded away."),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["session", "at", "seq"], name="messages_of_session"),
                    models.Index(
                        condition=models.Q(("is_landmark", True)),
                        fields=["session", "at", "seq"],
                        name="landmarks_of_session",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PlanStep",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step_id", models.CharField(max_length=64)),
                ("number", models.PositiveIntegerField()),
                ("planned_in", models.PositiveIntegerField(verbose_name="first revision")),
                ("step_data", models.JSONField()),
                ("settled_at", models.DateTimeField(blank=True, help_text="When it was ticked or dropped.", null=True)),
                ("verdict", models.CharField(blank=True, max_length=16)),
                ("badge", models.CharField(blank=True, max_length=32)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "indexes": [models.Index(fields=["session", "settled_at"], name="steps_by_settling")],
                "constraints": [models.UniqueConstraint(fields=("session", "step_id"), name="one_step_per_id")],
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        help_text="Its kind, a colon, and a step id, call id or log position.", max_length=300
                    ),
                ),
                ("second", models.PositiveBigIntegerField(help_text="When it happened, in Unix time.")),
                ("digest", models.BigIntegerField(help_text="Tells whether its text has changed.")),
                ("words", models.TextField(help_text="As much of its words as this database's index needs beside it.")),
                (
                    "root",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="board.agentsession",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="board.agentsession",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="board.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("session", "key"), name="one_passage_per_key")],
            },
        ),
        migrations.CreateModel(
            name="ToolCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("call_id", models.CharField(max_length=256)),
                (
                    "seq",
                    models.PositiveBigIntegerField(
                        help_text="Its first event's position in the log, which breaks ties in time."
                    ),
                ),
                ("tool", models.CharField(blank=True, max_length=256)),
                ("headline", models.TextField(blank=True)),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("running", "No result"),
                            ("ok", "OK"),
                            ("failed", "Failed"),
                            ("refused", "Refused"),
                            ("unreadable", "Unreadable"),
                        ],
                        max_length=16,
                    ),
                ),
                ("exit_code", models.BigIntegerField(blank=True, null=True)),
                (
                    "plan_note",
                    models.TextField(blank=True, help_text="What a todo call changed, or why it changed nothing."),
                ),
                (
                    "facts_json",
                    models.TextField(
                        default="{}", help_text="What the audit's rules know of it.", verbose_name="facts"
                    ),
                ),
                (
                    "plan_of",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        help_text="For a todo call, the agent whose list it addresses.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="todo_calls",
                        to="board.agentsession",
                    ),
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
                    "root",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_calls",
                        to="board.agentsession",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["session", "started_at", "seq"], name="calls_of_session"),
                    models.Index(fields=["root", "started_at", "seq"], name="calls_with_subagents"),
                    models.Index(
                        condition=models.Q(("outcome__in", ["failed", "refused", "unreadable"])),
                        fields=["root", "started_at", "seq"],
                        name="failed_calls",
                    ),
                    models.Index(fields=["project", "started_at"], name="calls_by_time"),
                    models.Index(
                        condition=models.Q(("outcome", "ok"), _negated=True),
                        fields=["project", "outcome", "started_at"],
                        name="calls_by_outcome",
                    ),
                    models.Index(fields=["project", "tool", "started_at"], name="calls_by_tool"),
                    models.Index(
                        condition=models.Q(("plan_of__isnull", False)),
                        fields=["plan_of", "started_at"],
                        name="todo_calls",
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("session", "call_id"), name="one_call_per_id")],
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "topic",
                    models.CharField(
                        choices=[
                            ("waiting", "An agent waits for a person"),
                            ("finding", "The audit has a new finding"),
                            ("review_requested", "A plan awaits review"),
                            ("test", "Someone asked for a test message"),
                        ],
                        max_length=32,
                    ),
                ),
                (
                    "subject",
                    models.CharField(
                        blank=True, help_text="Which wait, finding or request of that session.", max_length=80
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("delivered", "Delivered"),
                            ("overtaken", "No longer true"),
                            ("failed", "Given up"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.CharField(blank=True, max_length=400)),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="board.agentsession",
                    ),
                ),
                (
                    "webhook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notifications", to="board.webhook"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("status", "pending")), fields=["due_at"], name="pending_notifications"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("session", "topic", "subject"), name="one_notification_each")
                ],
            },
        ),
        migrations.CreateModel(
            name="Comment",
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
                (
                    "seq",
                    models.PositiveBigIntegerField(
                        help_text="Its position in the log, by which later acts refer to it."
                    ),
                ),
                ("step_id", models.CharField(blank=True, max_length=64)),
                ("call_id", models.CharField(blank=True, max_length=256)),
                ("text", models.TextField()),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[("approved", "Approved"), ("changes_requested", "Changes requested")],
                        help_text="The verdict that it explains.",
                        max_length=32,
                    ),
                ),
                ("for_agent", models.BooleanField(default=False)),
                ("delivered_at", models.DateTimeField(blank=True, null=True)),
                (
                    "is_acknowledged",
                    models.BooleanField(default=False, help_text="The agent's side confirmed the delivery."),
                ),
                ("resolved_by", models.CharField(blank=True, max_length=200)),
                ("resolved_at", models.DateTimeField(blank=True, null=True)),
                (
                    "root",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_comments",
                        to="board.agentsession",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="comments", to="board.agentsession"
                    ),
                ),
            ],
            options={
                "ordering": ["seq"],
                "constraints": [models.UniqueConstraint(fields=("root", "seq"), name="one_comment_per_position")],
            },
        ),
        migrations.CreateModel(
            name="Erasure",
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
                ("calls", models.JSONField(default=list, help_text="Pairs of an agent's name and a call id.")),
                ("fingerprints", models.JSONField(default=list)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="erasures", to="board.agentsession"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ListVersion",
            fields=[
                (
                    "event",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="board.logevent",
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("number", models.PositiveBigIntegerField()),
            ],
            options={
                "indexes": [models.Index(fields=["key", "number"], name="versions_of_list")],
            },
        ),
        migrations.CreateModel(
            name="PlanVerdict",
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
                (
                    "decision",
                    models.CharField(
                        choices=[("approved", "Approved"), ("changes_requested", "Changes requested")], max_length=32
                    ),
                ),
                ("content_data", models.JSONField(verbose_name="content")),
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="board.agentsession"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Retelling",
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
                    "original",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="retellings", to="board.logevent"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReviewRequest",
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
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="board.agentsession"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Ruling",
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
                ("finding_id", models.CharField(max_length=64)),
                (
                    "outcome",
                    models.CharField(choices=[("confirmed", "Confirmed"), ("dismissed", "Dismissed")], max_length=16),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rulings",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("session", "finding_id"), name="one_ruling_per_finding")
                ],
            },
        ),
        migrations.CreateModel(
            name="SecondLook",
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
                ("finding_id", models.CharField(max_length=64)),
                ("at", models.DateTimeField()),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="second_looks",
                        to="board.agentsession",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("finding_id", models.CharField(max_length=64)),
                ("kind", models.CharField(help_text="One of `Kind`, or a notice's kind.", max_length=32)),
                (
                    "at",
                    models.DateTimeField(
                        help_text="When the step was ticked or dropped, the session ended, or the failures began."
                    ),
                ),
                ("title", models.TextField()),
                ("message", models.TextField()),
                ("todo_id", models.CharField(blank=True, max_length=64)),
                ("todo", models.TextField(blank=True)),
                ("evidence", models.JSONField(default=list, help_text="Ids of calls by this agent or its subagents.")),
                (
                    "root",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_findings",
                        to="board.agentsession",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="board.agentsession",
                    ),
                ),
                (
                    "step",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="finding",
                        to="board.planstep",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("session", "finding_id"), name="one_finding_per_id")],
            },
        ),
        migrations.CreateModel(
            name="TodoSnapshot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField()),
                ("at", models.DateTimeField()),
                ("plan_data", models.JSONField(verbose_name="plan")),
                ("change_data", models.JSONField(verbose_name="changes")),
                ("reason", models.TextField(blank=True, help_text="The agent's stated reason for the change.")),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="snapshots",
                        to="board.agentsession",
                    ),
                ),
                (
                    "call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="snapshot", to="board.toolcall"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("session", "revision"), name="one_snapshot_per_revision")
                ],
            },
        ),
        migrations.CreateModel(
            name="FileChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("seq", models.PositiveBigIntegerField()),
                ("path", models.TextField()),
                (
                    "added",
                    models.PositiveIntegerField(help_text="Lines. 0 where the call does not say, as with `sed`."),
                ),
                ("removed", models.PositiveIntegerField()),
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="board.agentsession"
                    ),
                ),
                (
                    "call",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="file_changes", to="board.toolcall"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["root", "at", "seq", "path"], name="files_of_session")],
            },
        ),
    ]
