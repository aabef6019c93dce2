"""Every form is safe to send twice, one after the other or at once."""

import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from sessions import resubmission
from sessions.actions import erasure
from sessions.models import Comment, FormSubmission, Policy
from sessions.webhooks import addresses
from tests.sessions.access.table import PAGES
from tests.sessions.log.helpers import tables_holding
from tests.support.events import plan
from tests.support.server import PASSWORD, local_client

NEW_PASSWORD = {"password1": PASSWORD, "password2": PASSWORD}
# What the access table leaves out, since it only asks who is let in.
FIELDS = {
    "/accounts/login/": {"username": "web-viewer", "password": PASSWORD},
    "/accounts/password/": NEW_PASSWORD,
    "/accounts/notifications/": {"url": "http://127.0.0.1/topic", "format": "ntfy", "delay": "30"},
    "{reset_link}": NEW_PASSWORD,
    "{invitation_link}": {"username": "newcomer", **NEW_PASSWORD},
    "/sessions/{session}/log/erase": {"positions": "2", "confirmed": "on"},
    "/sessions/{session}/erase": {"confirmed": "on"},
    "/projects/{project}/webhook": {"url": "http://127.0.0.1/", "topics": "finding"},
}
TRIED_ELSEWHERE = ("/admin/", "/accounts/sso/")
SIGNED_OUT = ("/accounts/login/", "{reset_link}", "{invitation_link}")


def token_in(page):
    return {"csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]}


def browser_of(user):
    client = Client(enforce_csrf_checks=True)
    if user:
        client.force_login(user)
    return client, token_in(client.get("/projects" if user else "/accounts/login/"))


def post_noting_changes(client, path, fields):
    changes = []

    def note(execute, sql, *arguments):
        changes.extend([sql[:60]] if re.match("INSERT|UPDATE|DELETE", sql) else [])
        return execute(sql, *arguments)

    with connection.execute_wrapper(note):
        answer = client.post(path, fields)
    cookies = {name: (cookie.value, cookie["path"], cookie["httponly"]) for name, cookie in answer.cookies.items()}
    return (answer.status_code, answer.get("Location"), answer.text, cookies), changes


def test_every_form_gets_its_first_answer_again_and_changes_nothing_more(team, rows, monkeypatch):
    monkeypatch.setattr(erasure, "scrub", lambda: True)  # A file cannot be wiped inside the test's transaction.
    monkeypatch.setattr(addresses, "is_allowed", lambda address: True)
    team.viewer.set_password(PASSWORD)
    team.viewer.save()
    browsers = {True: browser_of(None), False: browser_of(team.owner)}
    cookies = {which: deepcopy(client.cookies) for which, (client, _) in browsers.items()}
    for each in (each for each in PAGES if each.method == "POST" and not each.path.startswith(TRIED_ELSEWHERE)):
        client, token = browsers[which := each.path in SIGNED_OUT]
        fields = token | {name: value.format(**rows) for name, value in each.body.items()} | FIELDS.get(each.path, {})
        with transaction.atomic():
            client.cookies = deepcopy(cookies[which])
            first, _ = post_noting_changes(client, each.path.format(**rows), fields)
            assert FormSubmission.objects.exists(), f"{each.path} was refused: add its fields to FIELDS"
            after_the_answer = post_noting_changes(client, each.path.format(**rows), fields)
            client.cookies = deepcopy(cookies[which])
            after_a_lost_answer = post_noting_changes(client, each.path.format(**rows), fields)
            assert after_the_answer == after_a_lost_answer == (first, []), each.path
            transaction.set_rollback(True)


def test_a_kept_answer_gives_its_key_neither_to_the_database_nor_to_another_browser(team):
    client, token = browser_of(team.owner)
    path, fields = f"/projects/{team.project.pk}/keys", token | {"scope": "read", "name": "CI"}
    key = client.post(path, fields).cookies["todoboard_once"].value.split()[0]
    assert (len(key) > 32, tables_holding(key)) == (True, set())
    assert Client(enforce_csrf_checks=True).post(path, fields).status_code == 403


@pytest.fixture
def comment(team):
    team.send(plan("s", "Read"))
    client, token = browser_of(team.reviewer)
    return lambda **fields: client.post(f"/sessions/{team.session('s').uid}/review/comment", token | fields)


def test_other_words_or_another_submission_are_another_comment(comment):
    for fields in ({}, {}, {"text": "No"}, {"submission": "1"}, {"submission": "1"}, {"submission": "2"}):
        comment(**{"text": "Yes"} | fields)
    assert [each.text for each in Comment.objects.all()] == ["Yes", "No", "Yes", "Yes"]


def test_going_back_to_a_form_and_to_its_first_value_takes_effect(team):
    client, token = browser_of(team.owner)
    url = reverse("project-policy", args=[team.project.pk])
    for patterns in ("acme_[a-z]{9}", "", "acme_[a-z]{9}"):
        client.post(url, token | {"patterns": patterns})
        assert Policy.objects.get().patterns == patterns


def test_a_submission_that_died_with_its_process_can_be_sent_again(comment, monkeypatch):
    monkeypatch.setattr(resubmission, "_PATIENCE_SECONDS", 0)
    comment(text="Yes")
    Comment.objects.all().delete()
    FormSubmission.objects.update(answer="")
    assert comment(text="Yes").status_code == 409
    FormSubmission.objects.update(started_at=timezone.now() - resubmission.ABANDONED_AFTER)
    assert (comment(text="Yes").status_code, Comment.objects.count()) == (302, 1)


def test_requests_that_run_at_once_make_one_account_and_all_sign_it_in(server, project):
    owner = server.signed_in(project.add_person("owner"))
    members = re.search(r'href="(/projects/\d+)"', owner.get("/projects").text)[1]
    invited = owner.post(f"{members}/invitations", data=token_in(owner.get(members)) | {"role": "viewer"})
    link = re.search(r"/accounts/join/[\w-]+", owner.get(invited.headers["Location"]).text)[0]
    browser = local_client(server.url)
    fields = token_in(browser.get(link)) | {"username": "twice", **NEW_PASSWORD}
    clicks = [local_client(server.url) for _ in range(4)]
    for click in clicks:
        click.cookies = browser.cookies

    with ThreadPoolExecutor(len(clicks)) as pool:
        pages = list(pool.map(lambda click: click.post(link, data=fields, follow_redirects=True).text, clicks))

    assert all("Welcome to" in page for page in pages)
    assert len({re.search(r"tbw_\w{32,}", page)[0] for page in pages}) == 1
