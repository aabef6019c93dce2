"""Finding, making and linking the accounts of people who come by single sign-on."""

from django.contrib.sessions.models import Session as SignIn
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from sessions.actions.groups import apply_groups
from sessions.actions.invitations import accept_invitation
from sessions.actions.log_entries import Actor
from sessions.actions.passwords import record_for_person
from sessions.log_entries.access import IdentityLinked, IdentityUnlinked
from sessions.models import Identity, Invitation, User
from sessions.signals import announce_access_change
from sessions.sso.claims import Claims


def person_with(claims: Claims) -> User | None:
    """The account of this issuer and subject. Names and e-mail addresses play no part."""
    return User.objects.filter(identities__issuer=claims.issuer, identities__subject=claims.subject).first()


@transaction.atomic
def create_person(name: str, claims: Claims, invitation: Invitation | None) -> tuple[User, str | None]:
    """Make an account with no password. Returns it, and the key that comes with an invitation."""
    user = User.objects.create_user(name)
    key = accept_invitation(invitation, user) if invitation else None
    _link(user, claims)
    if not user.memberships.exists():
        raise ValidationError("None of your groups gives access here any more. Ask an owner for an invitation.")
    return user, key


@transaction.atomic
def link_identity(user: User, claims: Claims, *, keep_sign_in: str | None) -> None:
    """Link an existing account, and sign out its other browsers, for which the provider has not vouched."""
    if other := person_with(claims):
        raise ValidationError(
            f"That identity belongs to the account {other}. "
            f"Whoever runs this server can free it with: todoboard user unlink {other}"
        )
    _link(user, claims)
    _sign_out(user, keep_sign_in)


@transaction.atomic
def unlink_identities(user: User, *, by: Actor) -> None:
    """Unlink an account from every provider, take the roles that groups gave it, and sign it out everywhere."""
    identities = list(user.identities.all())
    if not identities:
        raise ValidationError(f"{user} is not linked to single sign-on.")
    for identity in identities:
        record_for_person(user, IdentityUnlinked(person=user.username, issuer=identity.issuer), by)
        identity.delete()
    apply_groups(user, [])
    _sign_out(user)


def _link(user: User, claims: Claims) -> None:
    Identity.objects.create(user=user, issuer=claims.issuer, subject=claims.subject)
    apply_groups(user, claims.groups)
    record_for_person(user, IdentityLinked(person=user.username, issuer=claims.issuer, subject=claims.subject), user)


def _sign_out(user: User, except_for: str | None = None) -> None:
    others = SignIn.objects.filter(expire_date__gt=timezone.now()).exclude(pk=except_for)
    theirs = [each.pk for each in others.iterator() if each.get_decoded().get("_auth_user_id") == str(user.pk)]
    SignIn.objects.filter(pk__in=theirs).delete()
    announce_access_change()
