"""The forms of the account and project pages."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from sessions import access
from sessions.actions.throttle import Throttle
from sessions.models import ApiKey, Membership, Project, User
from sessions.models.webhooks import Topic
from sessions.webhooks import addresses

_PASSWORD_HELP = "At least 8 characters, and not a common one."


def _password_field(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=help_text)


class SignInForm(auth_forms.AuthenticationForm):
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": "That name and password do not match. Capitals count in both.",
    }

    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        throttle = Throttle(self.request, self.cleaned_data["username"])
        throttle.take_attempt()
        super().clean()
        throttle.reset()
        return self.cleaned_data

    def confirm_login_allowed(self, user: Any) -> None:
        super().confirm_login_allowed(user)
        if not access.uses_password(user):
            raise ValidationError(f"This account signs in with {settings.CONFIG.oidc_name}, not with a password.")


class NameForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": auth_forms.UsernameField}
        help_texts = {"username": "It goes on your sessions and reviews. No spaces."}

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=name).exists():
            raise ValidationError("That name is taken. If the account is yours, link it instead.")
        return name


class NewPersonForm(auth_forms.UserCreationForm):  # type: ignore[type-arg]
    password1 = _password_field("Password", "new-password", _PASSWORD_HELP)
    password2 = _password_field("Password again", "new-password")

    class Meta(NameForm.Meta):
        pass


class _UserForm(forms.Form):
    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data)
        self.user = user


class NewPasswordForm(_UserForm):
    password1 = _password_field("New password", "new-password", _PASSWORD_HELP)
    password2 = _password_field("New password again", "new-password")

    def clean_password1(self) -> str:
        password: str = self.cleaned_data["password1"]
        validate_password(password, self.user)
        return password

    def clean_password2(self) -> None:
        if self.cleaned_data.get("password1") not in (None, self.cleaned_data["password2"]):
            raise ValidationError("The two passwords differ.")


class CurrentPasswordForm(_UserForm):
    current = _password_field("Current password", "current-password")

    def __init__(self, request: HttpRequest, data: Any) -> None:
        super().__init__(access.signed_in(request), data)
        self.request = request

    def clean_current(self) -> None:
        """Check the current password. Throttled, so that a browser left signed in cannot be used to guess it."""
        throttle = Throttle(self.request, self.user.username)
        throttle.take_attempt()
        if not self.user.check_password(self.cleaned_data["current"]):
            raise ValidationError("That is not your current password.")
        throttle.reset()


class PasswordChangeForm(CurrentPasswordForm, NewPasswordForm):
    field_order = ["current"]


class ProjectForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Project
        fields = ["name"]
        error_messages = {"name": {"unique": "That name is taken."}}


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Membership.Role.choices, initial=Membership.Role.REVIEWER)


class InvitationForm(RoleForm):
    note = forms.CharField(label="For whom (optional)", max_length=100, required=False)
    field_order = ["note"]


class KeyForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"placeholder": "Such as Work laptop"}))
    scope = forms.ChoiceField(
        label="Used by", choices=[(ApiKey.Scope.WRITE, "Agents, to write"), (ApiKey.Scope.READ, "Programs, to read")]
    )


class AddressForm(forms.Form):
    url = forms.CharField(
        label="Address",
        max_length=2000,
        widget=forms.URLInput({"placeholder": "https://hooks.slack.com/services/…", "autocomplete": "off"}),
    )

    def clean_url(self) -> str:
        """Check the address, to report a problem early. It is checked again for each message."""
        url: str = self.cleaned_data["url"]
        try:
            addresses.resolve(addresses.parse(url))
        except addresses.UndeliverableError as error:
            raise ValidationError(str(error)) from None
        return url


class WebhookForm(AddressForm):
    topics = forms.MultipleChoiceField(
        label="Send a message when",
        choices=[choice for choice in Topic.choices if choice[0] != Topic.TEST],
        widget=forms.CheckboxSelectMultiple,
        initial=Topic.values,
        error_messages={"required": "Choose at least one."},
    )
