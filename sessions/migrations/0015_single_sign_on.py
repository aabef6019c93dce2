import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("board", "0014_rebuilding"),
    ]

    operations = [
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
    ]
