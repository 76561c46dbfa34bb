import pytest


@pytest.fixture
def call(repo):
    """Call a method in this process."""
    return lambda method, **params: method(repo.context(), method.params(**params))


@pytest.fixture
def hook(repo):
    def install(name, script):
        repo.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (repo.root / f".git/hooks/{name}").chmod(0o755)

    return install


@pytest.fixture
def origin(sandbox, repo):
    sandbox.run("git", "init", "-q", "--bare", "origin.git")
    repo.git("remote", "add", "origin", sandbox.folder / "origin.git")
    repo.git("push", "-q", "-u", "origin", "main")
    return sandbox.folder / "origin.git"


@pytest.fixture
def signing(repo):
    """Commits are signed by a program that speaks as gpg does."""
    script = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED D\\n' >&2; echo '-----BEGIN PGP SIGNATURE-----'"
    repo.write({".git/signer": f"#!/bin/sh\n{script}\n"})
    (repo.root / ".git/signer").chmod(0o755)
    repo.git("config", "gpg.program", repo.root / ".git/signer")
    repo.git("config", "commit.gpgSign", "yes")
