import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("board", "0012_usage"),
    ]

    operations = [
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
            options={
                "abstract": False,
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
                ("standing", models.CharField(max_length=8)),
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
    ]
