from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F, ProtectedError
from django.test import Client
from django.urls import reverse

from tests.factories import pairs_study
from tests.filling import Filled, send
from ugldstudy.models import Member

pytestmark = pytest.mark.django_db


def log_in(name, password):
    return Client().post("/login/", {"username": name, "password": password}).status_code


@pytest.fixture
def ada():
    return User.objects.create_user("ada", password="right")


def lock_out(name):
    assert [log_in(name, "wrong") for _ in range(5)][-1] == 429


def test_trying_again_does_not_extend_the_lock_out(ada):
    lock_out("ada")
    for minutes, status in ((14, 429), (2, 302)):
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))
        assert log_in("ada", "right") == status


def test_a_new_password_lifts_the_lock_out_wherever_it_is_set(ada, admin_client, run):
    lock_out("ada")
    assert "locked out" in admin_client.get("/accounts/").text
    page = admin_client.get(f"/accounts/{ada.pk}/")
    (password,) = Filled(page.text).values["password"]
    for _ in range(2):
        assert password in send(admin_client, page, action="reset").text
    assert log_in("ada", password) == 302

    lock_out("ada")
    assert log_in("ada", run("account", "ada").split()[-1]) == 302

    lock_out("ada")
    admin_client.post(f"/admin/auth/user/{ada.pk}/password/", dict.fromkeys(["password1", "password2"], password))
    assert log_in("ada", password) == 302


def test_an_account_is_added_once_and_never_overwritten(admin_client, ada):
    page = admin_client.get("/accounts/")
    (password,) = Filled(page.text).values["password"]
    assert "too short" in send(admin_client, page, username="bo", password="short").text
    assert "already exists" in send(admin_client, page, username="ada").text
    for _ in range(2):
        assert "The password of bo" in send(admin_client, page, username="bo").text
    assert (log_in("bo", password), log_in("ada", "right")) == (302, 302)
    assert not User.objects.get(username="bo").is_superuser


def test_a_study_never_loses_its_owner(admin_client, admin_user, ada):
    study, address = pairs_study(owner=ada), f"/accounts/{ada.pk}/"
    with pytest.raises(ProtectedError):
        ada.delete()
    admin_client.post(f"/admin/auth/user/{ada.pk}/delete/", {"post": "yes"})
    assert "Hand over" in admin_client.post(address, {"action": "delete"}, follow=True).text

    admin_client.post(address, {"action": "deactivate"})
    assert log_in("ada", "right") == 200
    assert "/studies/pairs/people/" in admin_client.get("/accounts/").text
    admin_client.post(address, {"action": "hand-over", "heir": admin_user.pk})
    admin_client.post(address, {"action": "delete"})
    assert list(study.members.values_list("user__username", "role")) == [("admin", Member.Role.OWNER)]
    assert "/studies/pairs/people/" not in admin_client.get("/accounts/").text


def test_only_administrators_manage_accounts_and_none_can_shut_themselves_out(admin_client, admin_user, ada):
    researcher = Client()
    researcher.force_login(ada)
    assert researcher.get("/accounts/").status_code == 403
    assert researcher.post(f"/accounts/{ada.pk}/", {"action": "promote"}).status_code == 403
    for action in ("deactivate", "demote", "delete"):
        admin_client.post(f"/accounts/{admin_user.pk}/", {"action": action})
    admin_client.post(f"/accounts/{ada.pk}/", {"action": "promote"})
    assert User.objects.filter(is_active=True, is_superuser=True).count() == 2


def test_reloading_a_reset_neither_logs_its_owner_out_nor_undoes_their_own_password(admin_client, ada):
    page, hers = admin_client.get(f"/accounts/{ada.pk}/"), Client()
    (given,) = Filled(page.text).values["password"]
    send(admin_client, page, action="reset")
    hers.post("/login/", {"username": "ada", "password": given})
    assert given in send(admin_client, page, action="reset").text
    own = {"old_password": given, "new_password1": "one of her own", "new_password2": "one of her own"}
    assert "Your password is changed" in hers.post(reverse("password"), own, follow=True).text

    assert "Nothing was reset" in send(admin_client, page, action="reset").text
    assert (log_in("ada", given), log_in("ada", "one of her own")) == (200, 302)


@pytest.mark.parametrize(("known", "alike"), [("ed", "Ed"), ("Émile", "émile")])
def test_usernames_must_differ_in_more_than_case_wherever_they_are_set(admin_client, told, ada, known, alike):
    User.objects.create_user(known)
    passwords = dict.fromkeys(["password1", "password2"], "long enough for it")
    for answer in (
        send(admin_client, admin_client.get("/accounts/"), username=alike).text,
        told("account", alike, ok=False),
        admin_client.post("/admin/auth/user/add/", {"username": alike} | passwords).text,
        admin_client.post(f"/admin/auth/user/{ada.pk}/change/", {"username": alike}).text,
    ):
        assert "exists" in answer
    assert set(User.objects.values_list("username", flat=True)) == {"admin", "ada", known}


def test_look_alikes_from_an_older_site_each_keep_their_own_account(run):
    for name in ("ed", "Ed"):
        User.objects.create_user(name, password="right")
    assert (log_in("Ed", run("account", "Ed").split()[-1]), log_in("ed", "right")) == (302, 302)
