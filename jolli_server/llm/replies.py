"""What providers share: the schema that they ask for, how a reply is read, and how a failure is worded."""

import hashlib
import json
from typing import Any

import msgspec

from jolli_server.errors import ModelError
from jolli_server.llm.base import Reply
from jolli_server.redact import redact

BUDGET = 300_000
"""Characters of input for a hosted model: about half of the smallest current context, 200,000 tokens."""


def identity(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def schema(shape: type[Reply]) -> dict[str, Any]:
    """The strict form that every provider accepts: an object at the root, every field required, no others."""
    (root,), definitions = msgspec.json.schema_components([shape])
    for definition in definitions.values():
        if "properties" in definition:
            definition |= {"required": list(definition["properties"]), "additionalProperties": False}
            for field in definition["properties"].values():
                field.pop("default", None)
    top: dict[str, Any] = definitions.pop(root["$ref"].rpartition("/")[2])
    return top | {"$defs": definitions} if definitions else top


def with_schema(system: str, shape: type[Reply]) -> str:
    return f"{system}\n\nAnswer with nothing but a JSON object of this schema:\n{json.dumps(schema(shape))}"


def json_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text


def decode(text: str, shape: type[Reply]) -> Reply:
    """A model that is not held to the schema may wrap its object in a code fence or a sentence."""
    try:
        return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=shape)
    except (msgspec.DecodeError, UnicodeError):
        raise ModelError("The model's reply did not follow the schema.") from None


def unfinished(stop_reason: str | None, max_tokens: int) -> ModelError:
    match stop_reason:
        case None:
            return ModelError("The model's reply was cut off.")
        case "max_tokens" | "length":
            return ModelError(
                f"The model's reply reached maxTokens ({max_tokens}).",
                f"If it happens again, run `jolli configure --set maxTokens={max_tokens * 2}`.",
            )
        case "refusal" | "content_filter":
            return ModelError("The model refused to answer.")
        case _:
            return ModelError(f"The model stopped early ({quoted(stop_reason)}).")


def quoted(text: str, key: str = "") -> str:
    """Another program's words as one short printable line. Some servers repeat the key in their complaint."""
    line = " ".join(redact(text.replace(key, "[REDACTED]") if key else text).split())
    return "".join(filter(str.isprintable, line))[:300].rstrip(".")
