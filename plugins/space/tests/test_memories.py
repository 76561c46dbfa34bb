import re
from concurrent.futures import ThreadPoolExecutor

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rig

COMMIT = "0123456789" * 4


def found(member, query, **more):
    page = member.web.get("/search", params={"q": query} | more)
    assert page.status_code == 200
    return [int(id) for id in re.findall(r'href="/memories/(\d+)"', page.text)]


def test_a_repeat_updates_with_or_without_its_id(author):
    first = author.push("Old title", "walrus", COMMIT).json()
    again = author.push("New title", "narwhal", COMMIT).json()
    assert (first["created"], again["created"], again["url"]) == (True, False, first["url"])
    assert (found(author, "walrus"), found(author, "narwhal")) == ([], [first["docId"]])
    assert author.pushed("Amended", docId=first["docId"]) == first["docId"]
    assert "Amended" in author.web.get(first["url"]).text


def test_the_same_push_at_once_makes_one_memory(author):
    with ThreadPoolExecutor(8) as pool:
        replies = [reply.json() for reply in pool.map(lambda _: author.push(commit=COMMIT), range(16))]
    assert len({reply["docId"] for reply in replies}) == sum(reply["created"] for reply in replies) == 1


def test_an_id_cannot_overwrite_another_members_memory(team, author):
    id = author.pushed("Mine", commit=COMMIT)
    assert team.member("other", shop=2).pushed("Theirs", commit=COMMIT, docId=id) != id
    assert "Mine" in author.web.get(f"/memories/{id}").text


def test_plans_and_notes_show_with_their_memory_and_go_with_it(author):
    id = author.pushed("Memory", commit=COMMIT)
    plan, _ = (author.pushed(kind, f"The {kind}'s walrus", COMMIT, docType=kind) for kind in ("plan", "note"))
    assert author.web.get(f"/memories/{plan}", follow_redirects=True).text.count("walrus") == 2
    author.web.post(f"/memories/{plan}/delete")
    assert author.web.get(f"/memories/{id}").text.count("walrus") == len(found(author, "walrus")) == 1
    author.web.post(f"/memories/{id}/delete")
    assert found(author, "walrus") == []


def test_search_across_repositories(author, shop):
    author.bind(shop, "https://git.example.com/team/till")
    heading = author.pushed("Add a RateLimiter", "Buckets", COMMIT)
    body = author.pushed("Tidy", "We kept rate limiting in `api/gate.py`, in C++.", repoUrl=rig.REPO[:-4] + "till")
    other = author.pushed("Café", "缓存失效的原因 Привет")
    assert found(author, "why did we limit the rate?") == [heading, body]
    assert found(author, "gate.py") == found(author, "c++") == found(author, "till") == [body]
    assert found(author, "cafe") == found(author, "缓存") == found(author, "привет") == [other]
    assert found(author, COMMIT[:7]) == found(author, COMMIT) == [heading]
    assert found(author, "rate buckets unheard") == [heading]
    assert found(author, "rate buckets cafe") == [heading, other, body]
    assert "<mark>limiting</mark>" in author.web.get("/search?q=limits").text


def test_any_text_can_be_pushed_found_and_read(author):
    @settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.text() | st.text("ab \"'\\\0&|!:*()^@+#<%"))
    def check(text):
        id = author.pushed(f"T {text}"[:300], f"marker {text}", branch=text[:300], summaryJson=text)
        assert id in found(author, f"marker {text}")
        assert author.web.get(f"/memories/{id}").status_code == 200

    check()


def test_a_hidden_space_changes_nothing_that_an_outsider_sees(team, admin):
    own = team.space("Own")
    outsider = team.member("outsider", own=2)
    outsider.bind(own, "own")
    for title in ("walrus", "narwhal"):
        outsider.pushed(title, repoUrl="own")
    admin.web.post("/settings", data={"mcp": "1", "default_space": "0"})

    def view(space, memory):
        pages = ["/", "/keys", "/spaces/secret", "/spaces/secret/access", f"/memories/{memory}", "/spaces/own"]
        pages += ["/search?q=walrus", "/search?q=walrus+narwhal", "/search?q=x&space=secret", f"/search?q=@{space}"]
        replies = [outsider.web.get(page) for page in pages]
        replies += [outsider.api.get("/api/jolli-memory/spaces"), outsider.bind(space), outsider.push(docId=memory)]
        replies += [outsider.api.delete(f"/api/push/jollimemory/{memory}")]
        return [(reply.status_code, reply.text.replace(str(space), "")) for reply in replies]

    before = view(987654321, 1)
    secret = team.space("Secret")
    admin.bind(secret)
    admin.web.post("/settings", data={"mcp": "1", "default_space": secret})
    memory = [admin.pushed("narwhal") for _ in range(30)][-1]
    assert view(secret, memory) == before
    assert outsider.bind(own).status_code == 201
    assert admin.push().json()["jmSpace"]["slug"] == "secret"


def test_rights_change_at_once(team, admin, author):
    id, other = author.pushed("walrus"), team.member("other")
    admin.web.post("/spaces/shop/access", data={"name": "Shop", "everyone": "1", str(author.id): "0"})
    assert found(other, "walrus") == [id] and author.push().status_code == 412
    admin.web.post("/spaces/shop/access", data={"name": "Shop", str(other.id): "2"})
    assert found(author, "walrus") == [] and other.push().status_code == 200
    assert admin.web.post("/spaces/shop/delete", data={"slug": "typo"}).status_code == 400
    admin.web.post("/spaces/shop/delete", data={"slug": "shop"})
    assert "walrus" not in team.dump()


def test_a_space_is_read_page_by_page(author):
    ids, seen, query = [author.pushed() for _ in range(30)], [], "?"
    while query:
        page = author.web.get(f"/spaces/shop{query}").text
        seen += map(int, re.findall(r'href="/memories/(\d+)"', page))
        query = "".join(re.findall(r'href="(\?before=\d+)', page))
    assert seen == ids[::-1]


def test_bad_and_large_bodies_are_refused_by_name(author):
    assert "commitHash" in author.push(commit="not a hash").json()["message"]
    for body in (b"", b"\xff", b'{"x":' + b"[" * 100_000):
        assert author.api.post("/api/push/jollimemory", content=body).status_code == 400
    assert "1.5 MiB" in author.push(content="x" * 1_600_000).json()["message"]
    assert author.push(content=" ".join(f"w{n}x" for n in range(170_000))).status_code == 200
    assert author.api.post("/api/push/jollimemory", content=iter([b" " * 2**20] * 9)).status_code == 413
    assert author.web.post("/keys", data={"label": "x" * 300_000}).status_code == 413
    assert author.web.get("/memories/" + "9" * 30).status_code == 404
    assert author.web.get("/spaces/shop?before=x").status_code == 400
    assert author.web.get("/spaces/%00").status_code == 404
