from jolli_server.records import Evidence
from support.memories import remember, topic


def test_only_the_trunk_is_published_as_text_and_without_evidence(repo):
    repo.commit("Retry webhooks", {"hooks.py": "1", "docs/index.md": "# Docs", "docs/keys.txt": "x"})
    said = "- Back off, as <script>x()</script> ![p](https://example.com/p.png) [k](keys.txt) show\n- Give up at six"
    quoted = Evidence("turn", 0, 0, 5, "user", text="whispered words")
    remember(repo, "HEAD", topic("Webhook retries", said, evidence=[quoted]))
    repo.git("switch", "-c", "unreleased")
    repo.commit("Xylophone", {"hooks.py": "2"})
    remember(repo, "HEAD", topic("Webhook retries by xylophone", "- Xylophone it is"))
    out = repo.sandbox.folder / "out"

    assert repo.jolli("build", "docs", "--memories", "--strict", "-o", out).stdout.startswith("Built 4 pages")
    everything = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file()).lower()
    for secret in [b"xylophone", b"unreleased", b"whispered", b"<script>x()", b'src="https://example.com']:
        assert secret not in everything
    assert not (out / "keys.txt").exists()
    [theme] = out.glob("memory/wiki/*/index.html")
    for file in [theme, out / "memory/decisions/index.html", out / "search.json"]:
        assert "Give up at six" in file.read_text()

    repo.jolli("build", "docs", "-o", out)
    assert not (out / "memory").exists() and "Give up" not in (out / "search.json").read_text()


def test_the_option_needs_a_repository_with_memories(repo, docs):
    assert "no memories to publish" in repo.jolli("build", "--memories", check=False).stderr
    docs.write({"index.md": "Hi"})
    assert "git repository" in docs.jolli("build", "--memories", check=False).stderr
