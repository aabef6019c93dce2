"""Forms for answering an agent."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

from django import forms

from sessions.forms.review import Prose
from sessions.models.answers import Action
from sessions.rendering.invisibles import spelled_out


class PromptForm(forms.Form):
    """A permission's or a question's answer. Options travel by number, since a browser may alter their line breaks."""

    decision = forms.TypedChoiceField(
        choices=[(action, action) for action in (Action.ALLOW, Action.DENY, Action.ANSWER)],
        coerce=Action,
        widget=forms.HiddenInput,
    )
    text = Prose("Reason", required=False)

    def __init__(self, data: Any, questions: Sequence[Mapping[str, Any]], **options: Any) -> None:
        super().__init__(data, **options)
        self._questions = questions
        for number, question in enumerate(questions):
            self.fields[f"option-{number}"] = forms.TypedMultipleChoiceField(
                choices=list(enumerate(map(spelled_out, _described_options(question)))), coerce=int, required=False
            )
            self.fields[_words_field(number)] = words = Prose("Your own words", required=False)
            words.widget.attrs.update(rows=2, autofocus=not question["options"])

    def questions(self) -> Iterator[tuple[Mapping[str, Any], forms.BoundField, forms.BoundField]]:
        """Each with the fields for its options and for free text."""
        for number, question in enumerate(self._questions):
            yield question, self[f"option-{number}"], self[_words_field(number)]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        given["choices"] = [] if self.errors else [self._chosen(number) for number in range(len(self._questions))]
        if not all(given["choices"]):
            raise forms.ValidationError("Answer every question, with an option or in your own words.")
        if given.get("decision") != Action.DENY:
            given["text"] = ""
        return given

    def _chosen(self, number: int) -> list[str]:
        question, words = self._questions[number], self.cleaned_data[_words_field(number)]
        options = [question["options"][index] for index in sorted(set(self.cleaned_data[f"option-{number}"]))]
        if question["multiple"]:
            return [*options, words] if words else options
        # A radio button cannot be unticked, so words typed beside one must not be lost to it.
        return [": ".join(filter(None, [*options[:1], words]))] if options or words else []


class MessageForm(forms.Form):
    text = Prose("Message")


def _described_options(question: Mapping[str, Any]) -> Iterator[str]:
    for option, description in zip(question["options"], chain(question["descriptions"], repeat("")), strict=False):
        yield f"{option}: {description}" if description else option


def _words_field(number: int) -> str:
    """The dialog keeps a draft of the field named `text`."""
    return f"text-{number}" if number else "text"
