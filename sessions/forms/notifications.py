"""The form for a person's own address."""

import re
from typing import Any

from django import forms

from sessions.forms.accounts import AddressForm
from sessions.models import Webhook
from sessions.webhooks import addresses

_NTFY_TOPIC = re.compile(r"[-\w]{1,64}", re.ASCII)


class PersonalAddressForm(AddressForm):
    format = forms.ChoiceField(
        label="Service", choices=Webhook.Format.choices, initial=Webhook.Format.NTFY, widget=forms.RadioSelect
    )
    delay = forms.TypedChoiceField(
        label="Tell me when a wait is still open after",
        choices=[(5, "5 seconds"), (30, "30 seconds"), (120, "2 minutes"), (600, "10 minutes")],
        coerce=int,
        initial=30,
    )
    quotes_agents = forms.BooleanField(
        label="Include the session's title, and its question or command", required=False, initial=True
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["url"].widget.attrs["placeholder"] = "https://ntfy.sh/a-topic-nobody-can-guess"

    def clean(self) -> None:
        url, is_ntfy = self.cleaned_data.get("url"), self.cleaned_data.get("format") == Webhook.Format.NTFY
        if url and is_ntfy and not _NTFY_TOPIC.fullmatch(addresses.parse(url).path.removeprefix("/")):
            self.add_error("url", "An ntfy address is a server and a topic, as in https://ntfy.sh/my-topic.")
