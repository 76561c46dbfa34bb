import pytest

from jolli_server.features import install
from jolli_server.features.install import scripts


@pytest.fixture
def hooked(sandbox):
    """Enables a repository with a launcher that only counts nudges, so no worker takes the notes away."""

    class Hooked:
        log = sandbox.folder / "nudges"

        def enable(self, repo):
            result = install.enable(repo.workspace())
            scripts.launcher_path(sandbox.env).write_text(f'echo "$1" >>"{self.log}"\n')
            return result

        def notes(self, repo):
            """Takes the notes written since the last call, each as its lines."""
            paths = list((repo.workspace().private.folder / "notes").iterdir())
            found = sorted(path.read_text().splitlines() for path in paths)
            for path in paths:
                path.unlink()
            return found

        def events(self, repo):
            return [note[0].strip() for note in self.notes(repo)]

        def nudges(self):
            return len(self.log.read_text().split()) if self.log.exists() else 0

    return Hooked()
