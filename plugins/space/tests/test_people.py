import re
import time
from urllib.parse import parse_qsl, urlsplit

import rig
from jolli_space import people, tables

PASSWORD = "correct hörse battery"


def invite(by, email, **more):
    return re.search(r"/join/[\w-]+", by.web.post("/invitations", data={"email": email} | more).text)[0]


def join(team, link, **form):
    member = rig.Member(team.url)
    member.reply = member.web.post(link, data={"name": "New", "password": PASSWORD} | form)
    return member


def sign_in(team, email, password=PASSWORD, headers=None, **more):
    form = {"email": email, "password": password} | more
    return rig.Member(team.url).web.post("/login", data=form, headers=headers)


def test_an_invitation_works_once_and_survives_a_mistake(team, admin):
    link = invite(admin, " New@Example.com ")
    assert "at least 10" in join(team, link, password="short").reply.text
    new = join(team, link, email="other@example.com", admin="1")
    assert re.search("HttpOnly.*SameSite=lax", new.reply.headers["set-cookie"])
    assert new.web.get("/members").status_code == 403
    assert join(team, link).reply.status_code == 404
    assert sign_in(team, "NEW@example.com", "correct ho\u0308rse battery").status_code == 303
    assert not re.search(f"battery|{link[6:]}|{new.web.cookies['jolli']}", team.dump())


def test_an_invitation_dies_with_age_withdrawal_or_its_senders_rights(team, admin):
    other = team.member("other", admin=True)
    links = [invite(admin, "old@example.com")]
    with team.transaction() as db:
        db.execute(tables.tokens.update().where(tables.tokens.c.kind == "invitation").values(expires=int(time.time())))
    links.append(invite(admin, "withdrawn@example.com"))
    admin.web.post(re.search(r"/invitations/\d+/revoke", admin.web.get("/members").text)[0])
    links.append(invite(other, "friend@example.com", admin="1"))
    admin.web.post(f"/members/{other.id}/role")
    assert [join(team, link).reply.status_code for link in links] == [404] * 3


def test_an_unused_link_cannot_undo_a_demotion_or_a_new_password(team, admin):
    new = join(team, invite(admin, "new@example.com", admin="1"))
    link = invite(admin, "new@example.com", admin="1")
    admin.web.post(re.search(r"/members/\d+/role", admin.web.get("/members").text)[0])
    assert join(team, link).reply.status_code == 404 and new.web.get("/members").status_code == 403
    link = invite(admin, "new@example.com")
    new.web.post("/password", data={"current": PASSWORD, "password": "another password"})
    assert join(team, link).reply.status_code == 404


def test_only_one_first_admin(team):
    with team.transaction() as db:
        one, other = people.invite_first(db), people.invite_first(db)
    assert join(team, f"/join/{one}", email="one@example.com").web.get("/members").status_code == 200
    assert join(team, f"/join/{other}", email="other@example.com").reply.status_code == 404
    with team.transaction() as db:
        assert people.invite_first(db) is None


def test_a_new_password_signs_other_browsers_out(team, admin):
    again = join(team, invite(admin, "admin@example.com"))
    assert admin.web.get("/").status_code == 401 and again.web.get("/members").status_code == 200
    again.web.post("/password", data={"current": PASSWORD, "password": "another password"})
    assert again.web.get("/").status_code == 200
    assert [sign_in(team, "admin@example.com", p).status_code for p in (PASSWORD, "another password")] == [401, 303]


def test_the_last_admin_stays(admin):
    assert [admin.web.post(f"/members/{admin.id}/{act}").status_code for act in ("role", "remove")] == [400, 400]


def test_sign_in_is_rate_limited_and_tells_no_address_apart(team, admin, clock):
    join(team, invite(admin, "new@example.com"))
    unknown, known = (sign_in(team, email, "wrong").text for email in ("who@example.com", "new@example.com"))
    assert unknown.replace("who@", "new@") == known
    assert sign_in(team, "new@example.com").status_code == 303
    spread = [sign_in(team, "new@example.com", "wrong", {"x-forwarded-for": f"192.0.2.{n}"}) for n in range(10)]
    assert [reply.status_code for reply in spread] == [401] * 9 + [429]
    for _ in range(48):
        assert sign_in(team, "new@example.com").status_code == 429
    assert sign_in(team, "fresh@example.com").status_code == 429
    clock.now += 900
    assert sign_in(team, "new@example.com").status_code == 303


def test_sign_in_leads_only_to_this_site(team, admin):
    join(team, invite(admin, "new@example.com"))
    for asked, expected in {
        "/keys?a=b": "/keys?a=b",
        "//x.example": "/",
        "/\\x.example": "/",
        "https://x": "/",
    }.items():
        assert sign_in(team, "new@example.com", next=asked).headers["location"] == expected


def test_a_key_is_shown_once_stored_hashed_and_dead_when_revoked(team, admin):
    key = re.search(r"sk-jol-[\w.-]{40,}", admin.web.post("/keys", data={"label": "Build"}).text)[0]
    page, api = admin.web.get("/keys").text, rig.Member(team.url, key=key).api
    assert key.rpartition(".")[2] not in page + team.dump()
    assert api.get("/api/jolli-memory/spaces").json()["member"] == "admin <admin@example.com>"
    admin.web.post(re.search(r"/keys/\d+/revoke", page)[0])
    assert api.get("/api/jolli-memory/spaces").status_code == 401
    assert admin.api.get("/api/jolli-memory/spaces").status_code == 200


def test_a_device_code_works_once(admin):
    form = {"cli_callback": "http://127.0.0.1:1/callback", "state": "a&b", "approve": "1"}
    answer = dict(parse_qsl(urlsplit(admin.web.post("/login/device", data=form).headers["location"]).query))
    assert answer.pop("state") == "a&b"
    assert [admin.api.post("/api/auth/cli-exchange", json=answer).status_code for _ in range(2)] == [200, 404]
    assert "error=user_denied" in admin.web.post("/login/device", data=form | {"approve": ""}).headers["location"]


def test_a_device_code_goes_only_to_loopback(admin):
    for callback in (
        "https://x.example/callback",
        "http://127.0.0.1:1@x.example/callback",
        "http://localhost.x:1/",
        "",
    ):
        assert admin.web.post("/login/device", data={"cli_callback": callback, "approve": "1"}).status_code == 400
