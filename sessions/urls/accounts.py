from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from sessions.views import accounts

urlpatterns = [
    path("accounts/login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
    path("accounts/link/<slug:token>", accounts.sign_in_link, name="sign-in-link"),
]
