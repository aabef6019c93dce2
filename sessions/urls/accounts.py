from django.urls import path

from sessions.views import accounts, joining, keys, members, webhook

urlpatterns = [
    path("accounts/login/", accounts.SignIn.as_view(), name="login"),
    path("accounts/logout/", accounts.SignOut.as_view(), name="logout"),
    path("accounts/password/", accounts.change_password, name="password"),
    path("accounts/link/<slug:token>", accounts.sign_in_link, name="sign-in-link"),
    path("accounts/reset/<slug:token>", accounts.reset_password, name="reset-password"),
    path("accounts/join/<slug:token>", joining.join, name="join"),
    path("install/<str:name>", joining.download_wheel, name="wheel"),
    path("projects", members.projects, name="projects"),
    path("projects/<int:pk>", members.members, name="project"),
    path("projects/<int:pk>/members/<int:person>/role", members.change_role, name="change-role"),
    path("projects/<int:pk>/members/<int:person>/remove", members.remove, name="remove-member"),
    path("projects/<int:pk>/members/<int:person>/reset", members.make_reset_link, name="make-reset-link"),
    path("projects/<int:pk>/invitations", members.invite, name="invite"),
    path("projects/<int:pk>/invitations/<int:invitation>/withdraw", members.withdraw, name="withdraw-invitation"),
    path("projects/<int:pk>/connect", joining.connect, name="connect"),
    path("projects/<int:pk>/keys", keys.keys, name="project-keys"),
    path("projects/<int:pk>/keys/<int:key>/revoke", keys.revoke, name="revoke-key"),
    path("projects/<int:pk>/webhook", webhook.webhook, name="webhook"),
    path("projects/<int:pk>/webhook/test", webhook.send_test, name="test-webhook"),
    path("projects/<int:pk>/webhook/remove", webhook.remove, name="remove-webhook"),
]
