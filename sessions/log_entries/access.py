"""Log entries for changes of access to a project. Keys are named by their prefix, and invitations by number."""

from sessions.log_entries.base import ProjectEntry


def _with_article(role: str) -> str:
    return f"an {role}" if role == "owner" else f"a {role}"


class ProjectCreated(ProjectEntry):
    type = "project_created"
    name: str

    def describe(self) -> str:
        return f"created the project {self.name}"


class RoleChanged(ProjectEntry):
    type = "role_changed"
    person: str
    role: str
    earlier_role: str | None = None
    group: str = ""

    def describe(self) -> str:
        why = f", for the group {self.group}" if self.group else ""
        if self.earlier_role:
            return f"changed {self.person} from {self.earlier_role} to {self.role}{why}"
        return f"added {self.person} as {_with_article(self.role)}{why}"


class MemberRemoved(ProjectEntry):
    type = "member_removed"
    person: str

    def describe(self) -> str:
        return f"removed {self.person}"


class KeyCreated(ProjectEntry):
    type = "key_created"
    prefix: str
    scope: str
    name: str
    person: str | None

    def describe(self) -> str:
        named, whose = f" ({self.name})" if self.name else "", f" for {self.person}" if self.person else ""
        return f"created the {self.scope} key {self.prefix}{named}{whose}"


class KeyRevoked(ProjectEntry):
    type = "key_revoked"
    prefix: str
    person: str | None

    def describe(self) -> str:
        return f"revoked the key {self.prefix}" + (f" of {self.person}" if self.person else "")


class Invited(ProjectEntry):
    type = "invited"
    number: int
    role: str
    note: str

    def describe(self) -> str:
        return f"made invitation {self.number} for {_with_article(self.role)}" + (
            f" ({self.note})" if self.note else ""
        )


class InvitationWithdrawn(ProjectEntry):
    type = "invitation_withdrawn"
    number: int

    def describe(self) -> str:
        return f"withdrew invitation {self.number}"


class InvitationAccepted(ProjectEntry):
    type = "invitation_accepted"
    number: int
    role: str
    inviter: str

    def describe(self) -> str:
        return f"joined as {_with_article(self.role)}, with invitation {self.number} from {self.inviter}"


class SignInLinkMade(ProjectEntry):
    type = "sign_in_link_made"
    person: str

    def describe(self) -> str:
        return f"made a sign-in link for {self.person}"


class PasswordLinkMade(ProjectEntry):
    type = "password_link_made"
    person: str

    def describe(self) -> str:
        return f"made a link that resets the password of {self.person}"


class PasswordSet(ProjectEntry):
    type = "password_set"
    person: str
    link_from: str | None = None

    def describe(self) -> str:
        return f"set the password of {self.person}" + (f", with a link from {self.link_from}" if self.link_from else "")


class IdentityLinked(ProjectEntry):
    type = "identity_linked"
    person: str
    issuer: str
    subject: str

    def describe(self) -> str:
        return f"linked the account {self.person} to the subject {self.subject} at {self.issuer}"


class IdentityUnlinked(ProjectEntry):
    type = "identity_unlinked"
    person: str
    issuer: str

    def describe(self) -> str:
        return f"unlinked the account {self.person} from {self.issuer}"


class OnlyOwnerKept(ProjectEntry):
    type = "only_owner_kept"
    person: str
    group: str

    def describe(self) -> str:
        return f"kept {self.person} as the only owner, although the group {self.group} no longer makes them one"
