from jolli_server.capture import nudge
from jolli_server.errors import BadInput
from jolli_server.features import memories
from jolli_server.features.space import account, binding, client, push
from jolli_server.features.space.wire import Spaces
from jolli_server.methods.registry import Params, method
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace

_CAPTURE_WAIT = 60


class SignInParams(Params):
    url: str | None = None
    """The Space server's address. Otherwise `JOLLI_URL`, then the setting `jolliUrl`."""


class SignIn(Shape):
    id: str
    url: str
    """Open this in the user's browser."""


class AwaitSignInParams(Params):
    id: str


class SaveKeyParams(Params):
    key: str
    url: str | None = None
    """Refuse a key that another server issued."""


class AuthStatusParams(Params):
    check: bool = False
    """Ask the server whether it still accepts the key."""


class BindParams(Params):
    space: str
    """A Space's slug, name or id."""


class PushParams(Params):
    commit: str | None = None
    """Push this one memory: a hash, revision or position. Otherwise the current branch's memories."""
    base_branch: str | None = None
    """Push the memories since this branch, not since the trunk."""
    space: str | None = None
    """Bind the repository to this Space first: a slug, name or id."""


class PushStateParams(Params):
    commit: str


@method("jolli/signIn", SignInParams(url="https://spaces.example.com"), nudges=False)
def sign_in(workspace: Workspace, params: SignInParams) -> SignIn:
    """Begin signing in to a Space server. Open the result's `url` in a browser, then call `jolli/awaitSignIn`.

    The browser must run on this machine. With no address known it fails as bad input: ask the user for one.
    """
    from jolli_server.features.space import browser

    url = (params.url or workspace.env.get("JOLLI_URL") or workspace.settings.jolli_url).strip()
    if not url:
        raise BadInput("No Space server is known yet.", "Give its address: `jolli auth login --url https://...`.")
    return SignIn(*browser.begin(workspace.ctx, url if "://" in url else f"https://{url}"))


@method("jolli/awaitSignIn", AwaitSignInParams(id="5f1c…"), nudges=False)
def await_sign_in(workspace: Workspace, params: AwaitSignInParams) -> account.Account:
    """Wait up to ten minutes for the browser to come back, and for the key to be saved. Cancel it to give up."""
    from jolli_server.features.space import browser

    return browser.wait(workspace.ctx, params.id)


@method("jolli/saveKey", SaveKeyParams(key="sk-jol-…"), nudges=False)
def save_key(workspace: Workspace, params: SaveKeyParams) -> account.Account:
    """Sign in with a pasted key. It is saved only if the server that issued it accepts it."""
    return account.save(workspace.ctx, params.key.strip("\ufeff \t\r\n"), url=params.url or "")


@method("jolli/authStatus", AuthStatusParams(), nudges=False)
def auth_status(workspace: Workspace, params: AuthStatusParams) -> account.Account:
    """Whether, and where, the user is signed in. It uses the network only with `check`."""
    return account.status(workspace, check=params.check)


@method("jolli/signOut", Params(), nudges=False)
def sign_out(workspace: Workspace, params: Params) -> account.Account:
    """Remove the stored key. One that the browser sign-in made is also revoked."""
    return account.sign_out(workspace)


@method("jolli/spaces", Params(), nudges=False)
def spaces(workspace: Workspace, params: Params) -> Spaces:
    """List the Spaces that the user can see. It needs no repository."""
    return client.signed_in(workspace).spaces()


@method("jolli/bind", BindParams(space="platform"), nudges=False)
def bind(workspace: Workspace, params: BindParams) -> binding.Bound:
    """Choose the Space that this repository's memories are pushed to, for everyone who can contribute to it."""
    return binding.bind(client.signed_in(workspace), workspace.repo, params.space)


@method("jolli/push", PushParams(commit="HEAD"))
def push_memories(workspace: Workspace, params: PushParams) -> push.Pushed:
    """Publish memories, with their plans and notes, to the repository's Space. A second push updates the first.

    Conversation and diff are never sent. With no `commit` it pushes the current branch; on the trunk, only HEAD.
    It first waits up to a minute for memories that are being written.
    """
    if params.commit and params.base_branch:
        raise BadInput("A commit and a base branch were both given.", "Choose one.")
    server = client.signed_in(workspace)
    nudge.wait(workspace, _CAPTURE_WAIT, stop_on_error=True)
    if params.commit:
        return push.push(workspace, server, [memories.find(workspace, params.commit)], params.space)
    return push.push(workspace, server, push.of_branch(workspace, params.base_branch), params.space)


@method("jolli/pushState", PushStateParams(commit="HEAD"), nudges=False)
def push_state(workspace: Workspace, params: PushStateParams) -> push.PushState:
    """What a memory's Share button should say and do. It uses no network."""
    return push.state(workspace, memories.find(workspace, params.commit))
