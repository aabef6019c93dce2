import html
import re

from django.test import Client
from django.urls import reverse

PASSWORD = "correct horse battery"


def url(name, *objects):
    return reverse(name, args=[getattr(each, "pk", each) for each in objects])


def commands_on(page):
    """The texts that have a copy button."""
    return [html.unescape(text) for text in re.findall(r"<pre><code>(.*?)</code>", page.text, re.DOTALL)]


def link_from(client, path, **fields):
    [link] = commands_on(client.post(path, fields, follow=True))
    return link


def new_password(password=PASSWORD):
    return {"password1": password, "password2": password}


def with_password(user):
    user.set_password(PASSWORD)
    user.save()
    return user


def sign_in(username, password=PASSWORD, client=None):
    """The status: 302 for in, 200 for a wrong password, 429 for throttled."""
    return (client or Client()).post(url("login"), {"username": username, "password": password}).status_code


def is_signed_in(client):
    return client.get(url("projects")).status_code == 200
