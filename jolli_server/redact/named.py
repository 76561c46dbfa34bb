"""Secrets known by the name beside them: in assignments, options, markup and sentences."""

import functools
import re
from collections.abc import Iterator
from typing import Literal

from jolli_server.redact.text import MARK, Span, Text, is_placeholder, is_random, rule

Kind = Literal["password", "credential", "token", "key"]
"""From the name whose value is nearly always a secret, to the one whose value seldom is."""

REACH = 200
"""How much of a value is read to judge it."""

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_NAME_END = r"(?:pass|pw|secret|token|key|credential|auth)[\w-]{0,30}+"
_QUALIFIERS = r"(?: (?:\d+|prod|production|dev|staging|test|live|local|old|new|value|base|b|hex|data|confirmation))*$"
_KINDS: dict[Kind, str] = {
    "password": r"(?:pass ?(?:word|wd|phrase|code)|secret|\bpwd|\brequirepass|\bsshpass|\b(?:store|key)pass"
    r"|\b(?:db|pg|smtp|mail|email|ftp|admin|root|user|redis|mysql|mongo|auth|proxy|rabbitmq|default) ?(?:pass|pw))",
    "credential": r"(?:(?:api|access|secret|private|signing|encryption|master|license|account|app|subscription|role)"
    r" ?key|(?:api|access|auth|refresh|bearer|session|bot|github|gh|gitlab|npm|slack|private|deploy|admin) ?token)",
    "token": r"(?:token|credentials?|\bauth|authorization|^pass|^pw)",
    "key": r"\bkey",
}
_NOT_SECRET = r"\b(?:public|pub|publishable|cache|page|next|continuation|idempotency|has|is|use|show|no|allow) "

_LINKS = r"""(?x)
    (?P<element> >\s{0,40}(?=[^<\n]{1,200}</) )
  | (?P<field> [\\"']{0,8},?\s{1,40}[+-]?\s{0,40}[\\"']{0,8}value[\\"']{0,8}[ ]?[:=][ ]? )
  | (?P<typed> :[ ]?[&A-Za-z][\w\[\]<>|.' ]{1,30}?[ ]?=[ ]?(?=[bru]?\\{0,7}["']) )
  | (?P<compare> [\\"'\]]{0,9}[ ]?[=!]==?[ ]?(?=\\{0,7}["']) )
  | (?P<assign> (?:\\{0,7}["'`]\]?|\*\*)?[ \t]{0,40}(?::=|=>|\?=|=(?!=)|:(?![:/])|：)(?:\*\*(?=[ ]))?[ \t]{0,40}
        (?:[|>][+-]?[ \r]{0,9}\n[ +-]{1,40})? )
  | (?P<call> (?:\(|\\{0,7}["'](?:,|[)\]]?[ ](?:or|\|\||\?\?))[ ]?|[ ](?:\|\||\?\?)[ ])(?=\\{0,7}["']) )
  | (?P<says> `?(?:[ ](?:for|of|on|to|in|at)(?:[ ][\w@./'-]{1,40}){1,4}?)?
        (?:[ ](?:is|was|to|as|be|now|still|just|set|changed|should|will)\b|'s){1,4}:?[ ]{1,4}
      | [ ](?:for|of|on)(?:[ ][\w@./'-]{1,40}){1,4}?:[ ] )
  | (?P<beside> [ \t]{1,20} )
"""
_OPENING = r"""(?:[bru@]|\*\*)?(\\{0,7}+(?:"{3}|["'`])|[“‘])"""
_BARE = r"""(?>[^\s;&,<"'`\\]++|[;&,](?![ ]?[A-Za-z_][\w ]{0,30}+=)|<(?!/)|["'`\\](?=\w))++"""
_CODE = r"""(?x)
    [&*!@:(\[{-]{0,3} (?>[A-Za-z_$]\w*+(?:\??\.|::|->))*+ [A-Za-z_$]\w*+ !?[(\[<](?![A-Za-z\d]{0,20}[!\#%^@])  # a call
  | [&*!@:]{0,2} (?>[A-Za-z_$]\w*+(?:\??\.|::|->))++ [A-Za-z_]+\d?!?$  # an attribute
  | [\w.]+ (?:(?:Private|Public|Secret)Key|Token|Mgr|Manager|Type)\b  # a type
  | [(\[{] [\w(\[{,.:]*$ | :\w+: | ![01]\b | [\w.$]+,[\w$]+: | [\w,()]*=>
"""
_PATH = r"""(?x) (?:~|\.{0,2})/(?:[\w.-]+/)*[a-z_.-]+\d?$ | [A-Z]:\\ | [a-z]{2,10}://
    | [\w/.-]+\.(?:txt|pem|key|json|ya?ml|py|[jt]sx?|md|env|html|rst|go|rs)(?::\d+)?$"""
_MIXED = r"[^A-Za-z_]*+.\D*+\d|\D*+\d[^A-Za-z]*+[A-Za-z]"
"""It has both letters and digits."""
_ABOUT_SECRETS = r"(?i)pass(?:word|wd|phrase)|secret|token|key|credential|pwd|auth"
_PLAIN_WORDS = r"""(?ix) (?:none|null|nil|undefined|true|false|yes|no|on|off|str|string|text|bytes|int|bool|boolean|any
    |number|object|unknown|required|optional|hidden|masked|empty|unset|not|default|inherit|value|await|new|lambda|the
    |function|options?|flags?|async|write|read|include|omit|same-origin|utf-?\d+|base\d\d|(?:sha|md|aes|argon|pbkdf|[hre]s)-?\d+[a-z]{0,2}
    |[ui]\d\d?|o?auth\d|\d+-[a-z-]+|v?\d+(?:\.\d+)+)$"""


def find(text: Text) -> Iterator[Span]:
    done, links = 0, rule(_LINKS)
    for end in rule(_NAME_END).finditer(text.lower):
        link = end.start() >= done and links.match(text.plain, end.end())
        if not link:
            continue
        line = text.plain[max(0, end.start() - 80) : end.start()].rpartition("\n")[2]
        before = line.rstrip(_NAME_CHARACTERS)
        name = line[len(before) :] + text.plain[end.start() : end.end()]
        # In a sentence, a name may be two words.
        kind = _kind(f"{before[-16:]}{name}" if name.lower() in ("key", "token") and before[-1:] == " " else name)
        if kind and (span := _value(text, before, name, kind, link)):
            done = span[1]
            yield span


def is_pair(name: object, value: object) -> bool:
    """Whether a mapping's key says that its value is a secret."""
    if not (isinstance(name, str) and isinstance(value, str) and (kind := _kind(name[-80:]))):
        return False
    return _is_literal_secret(value[:REACH], kind, name)


@functools.lru_cache(maxsize=4096)
def _kind(name: str) -> Kind | None:
    words = " ".join(rule(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(name)).lower()
    if rule(_NOT_SECRET).search(" ".join(words.split()[-2 if " " in name else 0 :])) or name in ("PWD", "OLDPWD"):
        return None
    if name.isupper() and name.endswith(("_PASS", "_PW")):
        return "credential"
    return next((kind for kind, pattern in _KINDS.items() if rule(pattern + _QUALIFIERS).search(words)), None)


def _value(text: Text, before: str, name: str, kind: Kind, link: re.Match[str]) -> Span | None:
    how = link.lastgroup
    if how == "beside" and (rule(r"--?[a-z]").match(name) or before.endswith("ENV ") or name == "requirepass"):
        how = "option"
    if how == "call" and not rule(r"(?i)(?:env\w*|get|define|property|fetch)[(\[.][\\\"']*$|^set|^with").search(
        name if link[0] == "(" else before
    ):
        return None
    if opening := rule(_OPENING).match(text.plain, link.end()):
        # After `"Password: `, a quote closes the string.
        quote = opening[1]
        if quote[-1] in "\"'" and quote[-1] not in link[0] and before.count(quote[-1]) % 2 and link[0][-1] == " ":
            return None
        return _quoted(text, opening, name, kind, how)
    start = link.end()
    if not (found := rule(_BARE).match(text.plain, start, start + REACH + 40)):
        return None
    word = found[0][:REACH]
    sentence = how in ("says", "beside")
    value = word.rstrip(".,;:)?*" if sentence else ",;)}]")
    after = text.plain[start + len(value) : start + len(word) + 40].partition("\n")[0]
    if not value or value[0] == "-" or value == name:
        return None
    if sentence:
        secret = _is_spoken_secret(value, kind, how)
    elif _is_setting(before, name, how, link[0], after):
        secret = _is_literal_secret(value, kind, name) and not _is_variable(value, name, link[0])
    else:
        secret = _is_spoken_secret(value, kind, how) and not rule(r"[a-z]+(?:_[a-z]+\d{0,3})+(?:_\d+)?$").match(value)
    if not (secret and _is_literal(value)) or any(map(is_placeholder, {word, value})):
        return None
    whole = len(word) == REACH and rule(_BARE).match(text.plain, start)
    return start, whole.end() if whole else start + len(value)


def _quoted(text: Text, opening: re.Match[str], name: str, kind: Kind, how: str | None) -> Span | None:
    quote = re.escape({"“": "”", "‘": "’"}.get(opening[1], opening[1]))
    inside = rf"(?>(?!{quote})(?:\\{{1,7}}+.|[^\r\n]))"
    start = opening.end()
    found = rule(f"{inside}{{1,{REACH}}}+").match(text.original, start)
    if not found:
        return None
    value = found[0]
    if how in ("says", "beside") and not (kind == "password" and (name.isupper() or how == "says")):
        secret = " " not in value and _is_literal(value) and _is_spoken_secret(value, kind, how)
    else:
        secret = _is_literal_secret(value, kind, name) and (opening[1] != "`" or _is_literal(value))
    rest = secret and not is_placeholder(value) and rule(f"{inside}*+").match(text.original, start)
    return (start, rest.end()) if rest else None


def _is_literal(value: str) -> bool:
    return not rule(_CODE).match(value) or bool(rule(r"[\w+/=-]{32,}+$").match(value) and is_random(value))


def _is_setting(before: str, name: str, how: str | None, link: str, after: str) -> bool:
    """A place where a bare word is a value, as in a shell or YAML, and not a variable, as in most code."""
    if how in ("element", "field") or (
        link == "=" and after[:1] not in (",", ")") and (name.isupper() or name[0] == "-")
    ):
        return True
    if link == "=" and rule(r"[;?&]| \S+=\w").match(before[::-1]) and after[:1] not in (",", ")"):
        return True
    if not rule(r"""\s*(?:$|\#|["'`\\])""" + (r"|\s+[-<>|&]" if how == "option" else "")).match(after):
        return False
    indent = r"[\s\d→+#-]*" if ":" in link or link == "=" else r"[+-]?"
    return how == "option" or bool(rule(rf"{indent}(?!self|this)(?:\w+\.)*$").match(before))


def _is_variable(value: str, name: str, link: str) -> bool:
    if link == "=" and name.isupper():
        return False
    return bool(rule(r"_*[A-Za-z]+(?:_[A-Za-z]+)+$|[A-Z]+$|(?:[A-Z]?[a-z]+)(?:[A-Z][a-z]+)+$|_\w+$").match(value)) or (
        value.isalpha() and bool(rule(_ABOUT_SECRETS).search(value)) and ":" not in link
    )


def _is_literal_secret(value: str, kind: Kind, name: str) -> bool:
    """For what is certainly a value: under a password's name, any word will do."""
    if not _fits(value, kind, name) or is_placeholder(value) or _is_plain(value):
        return False
    names_itself = rule(r"[A-Za-z_.:/ -]++$").match(value) and _kind(value[-80:]) and _shares_words(name, value)
    return not (names_itself or rule(r"[A-Z]+(?:_[A-Z]+\d*)+$|\s|.*[\s:]$").match(value))


def _fits(value: str, kind: Kind, name: str) -> bool:
    if " " in value:
        return kind == "password" and not rule(_ABOUT_SECRETS + r"|^(?-i:[A-Z][a-z]* )|\. |\.$").search(value)
    if kind == "password":
        return len(value) >= 4
    if kind == "credential" or (kind == "token" and rule(r"[A-Z\d_]+$").match(name) and value[:1].isalnum()):
        return len(value) >= 16 or (len(value) >= 6 and any(map(str.isdigit, value)) and not value.isdigit())
    return _is_generated(value, kind, name)


def _shares_words(name: str, value: str) -> bool:
    """As in `PASSWORD_FIELD = "user_password"`."""
    name, value = (rule(r"[^a-z]").sub("", words.lower()) for words in (name, value))
    return name in value or value in name


def _is_spoken_secret(value: str, kind: Kind, how: str | None) -> bool:
    """For what may be a word or a variable: it must look like neither."""
    if kind == "password":
        mixed = rule(_MIXED).match(value) or rule(r"[!@#$%^&*+](?<=\w.)[!@#$%^&*+]*+\w").search(value)
        odd = len(value) >= 6 and (mixed or (value.isdigit() and how != "beside") or is_random(value))
    else:
        odd = _is_generated(value, kind, "")
    return bool(odd) and not _is_plain(value) and MARK not in value


def _is_plain(value: str) -> bool:
    return bool(rule(_PLAIN_WORDS).match(value) or rule(_PATH).match(value))


def _is_generated(value: str, kind: Kind, name: str) -> bool:
    if not rule(r"[\w+/=.~:|!@#$%^&*-]++$").match(value):
        return False
    if rule(r"(?i)[\da-f-]+$").match(value):  # hashes and UUIDs are the usual keys of tables
        return len(value) >= 16 and (kind != "key" or (name.isupper() and name != "KEY"))
    shortest = {"credential": 8, "token": 12}.get(kind, 20)
    return len(value) >= shortest and (is_random(value) or bool(kind != "key" and rule(r"\d{3}").search(value)))
