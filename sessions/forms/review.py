"""Forms for comments, plan verdicts and rulings on findings."""

from typing import Any

from django import forms

from sessions.models import Ruling
from sessions.models.review import Decision

MAX_COMMENT_CHARS = 4000


class Prose(forms.CharField):
    """A multi-line text field."""

    def __init__(self, label: str, *, required: bool = True) -> None:
        widget = forms.Textarea({"rows": 4, "autofocus": True})
        super().__init__(label=label, required=required, max_length=MAX_COMMENT_CHARS, widget=widget)

    def to_python(self, value: Any) -> str:
        """Normalise line breaks: browsers count one as one character, but send it as two."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class CommentForm(forms.Form):
    text = Prose("Comment")
    for_agent = forms.BooleanField(label="Send to the agent", required=False)


class VerdictForm(forms.Form):
    decision = forms.TypedChoiceField(choices=Decision.choices, coerce=Decision, widget=forms.HiddenInput)
    seen = forms.CharField(widget=forms.HiddenInput)
    request = forms.CharField(required=False, widget=forms.HiddenInput)
    digest = forms.CharField(required=False, widget=forms.HiddenInput)
    text = Prose("Note", required=False)
    for_agent = forms.BooleanField(label="Send to the agent", required=False)

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if not text and self.cleaned_data.get("decision") == Decision.CHANGES_REQUESTED:
            raise forms.ValidationError("Say what should change.")
        return text


class RulingForm(forms.Form):
    outcome = forms.TypedChoiceField(choices=Ruling.Outcome.choices, coerce=Ruling.Outcome, widget=forms.HiddenInput)
    seen = forms.CharField(required=False, widget=forms.HiddenInput)
    text = Prose("Reason", required=False)

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if not text and self.cleaned_data.get("outcome") == Ruling.Outcome.DISMISSED:
            raise forms.ValidationError("Say why it can be dismissed.")
        return text
