"""Forms for erasure, retention and redaction patterns."""

from django import forms

from sessions.models import Policy
from sessions.privacy.patterns import validate_patterns

_LAST_POSITION = 2**63 - 1
_LONGEST_TEXT = 1000


class ErasureForm(forms.Form):
    reason = forms.CharField(
        label="Reason (optional)",
        max_length=200,
        required=False,
        help_text="It stays in the log for good, so leave the secret out of it.",
    )
    confirmed = forms.BooleanField(label="I understand that this cannot be undone")


class ChoiceForm(forms.Form):
    """Selects the events to erase: by log position, by call, or by a text that they contain."""

    seq = forms.IntegerField(min_value=1, max_value=_LAST_POSITION, required=False)
    call = forms.CharField(max_length=256, required=False, strip=False)
    text = forms.CharField(
        label="Text to find",
        min_length=4,
        max_length=_LONGEST_TEXT,
        required=False,
        help_text="The whole secret, as the page shows it. Only this text is erased, in upper or lower case.",
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )


class EventsErasureForm(ErasureForm):
    positions = forms.RegexField(r"^\d{1,18}(,\d{1,18})*$", widget=forms.HiddenInput)
    secret = forms.CharField(min_length=4, max_length=_LONGEST_TEXT, required=False, widget=forms.HiddenInput)
    """With this, only the text is erased, wherever it is by then."""

    def clean_positions(self) -> list[int]:
        return [int(position) for position in self.cleaned_data["positions"].split(",")]


class RetentionForm(forms.Form):
    days = forms.IntegerField(
        label="Days to keep a session after its last event or review",
        required=False,
        min_value=1,
        max_value=Policy.LONGEST_RETENTION,
        help_text="Leave it empty to keep sessions for good.",
    )


class PatternsForm(forms.Form):
    patterns = forms.CharField(
        label="Regular expressions, one a line",
        required=False,
        validators=[validate_patterns],
        widget=forms.Textarea({"rows": 6, "spellcheck": "false", "placeholder": "acme_live_[A-Za-z0-9]{24}"}),
    )
