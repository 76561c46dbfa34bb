"""The model proxy of the Space server that the user signed in to. It speaks Anthropic's Messages API."""

from jolli_server import space_key
from jolli_server.context import Env
from jolli_server.errors import BadInput, ModelError
from jolli_server.llm.anthropic import Messages
from jolli_server.llm.endpoint import Endpoint
from jolli_server.settings import Settings


def find(settings: Settings, env: Env) -> Messages | None:
    """The proxy, only if the key says that its server has one: no other is sent a conversation unasked."""
    try:
        offered = space_key.issuer(settings.jolli_api_key.strip()).has_model
    except BadInput:
        return None
    return require(settings, env) if offered else None


def require(settings: Settings, env: Env) -> Messages:
    if not (key := settings.jolli_api_key.strip()):
        raise ModelError("Provider `jolli` needs a Jolli key.", space_key.SIGN_IN, retry=False)
    try:
        issuer = space_key.issuer(key)
        url = f"{issuer.origin}/api/llm"
    except BadInput as error:
        raise ModelError(error.message, error.next_step, retry=False) from None
    endpoint = Endpoint(url, key, env, space_key.SIGN_IN, "Ask the server's admin, or choose another `aiProvider`.")
    return Messages("jolli-proxy", endpoint, settings, issuer.headers())
