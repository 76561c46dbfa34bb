"""Secrets known by their own shape or their place: vendors' tokens, private keys, addresses, headers and commands."""

import re
from collections.abc import Iterator

from jolli_server.redact.text import MARK, Span, Text, is_placeholder, is_random, rule

# A prefix that nothing else has, and a length. `@` stands for a letter or digit, and `#` for a hexadecimal digit.
VENDORS = {
    "Anthropic, Jolli, OpenAI, OpenRouter": r"sk-(?:ant|jol|proj|svcacct|admin|or-v1)-[\w-]{12,}(?:\.[\w-]{16,})*",
    "OpenAI, DeepSeek, Moonshot": r"sk-@{20,}",
    "GitHub": r"gh[pousr]_@{20,}|github_pat_\w{22,}",
    "GitLab": r"gl(?:pat|ptt|dt|rt|cbt|ft|imt|oas|soat|agent|ffct)-[\w-]{20,}(?:\.\w{2}\.\w{8,})?|GR1348941[\w-]{20,}",
    "Atlassian, Bitbucket": r"AT[AC]TT3[\w=-]{40,}|ATBB@{24,}|BBDC-[\w+/]{30,}",
    "AWS": r"A(?:KI|SI|BI|CC)A[A-Z\d]{16}(?!@)|ABSK[\w+/=]{60,}|(?:IQoJb3JpZ2lu|FwoGZXIvYXdz)[\w+/=]{40,}",
    "Google": r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|1//0[\w-]{40,}",
    "Azure": r"[\w~.]{3}\dQ~[\w~.-]{31,}|@{52}JQQJ9@{20,}",
    "Slack": r"xox[abceoprs][-.](?:xox[bp]-)?\d[\w%-]{10,}|xox[abprs]-@{16,}|xoxd-[\w%+/=-]{30,}|xapp-\d-[\w-]{16,}",
    "Stripe, Clerk": r"[sr]k_(?:live|test|prod)_@{12,}|whsec_[A-Za-z\d+/=]{20,}",
    "Square, Braintree": r"sq0(?:atp|csp)-[\w-]{22,}|access_token\$production\$\w{16}\$#{32,}",
    "Shopify": r"shp(?:at|ca|pa|ss)_#{32,}",
    "npm, PyPI, RubyGems": r"npm_@{30,}|pypi-Ag[\w-]{30,}|rubygems_#{48,}",
    "NuGet, Docker, JFrog": r"oy2[a-z\d]{43}(?!@)|dckr_[po]at_[\w-]{20,}|AKCp@{60,}|cmVmdGtu@{50,}",
    "Hugging Face, Replicate": r"(?:hf|api_org|r8)_@{30,}",
    "Groq, xAI, Perplexity, NVIDIA": r"(?:gsk_|xai-|pplx-)@{40,}|nvapi-[\w-]{40,}",
    "LangSmith, Pinecone, Tavily": r"lsv2_(?:pt|sk)_\w{32,}|pcsk_\w{40,}|tvly-(?:dev-|prod-)?@{24,}",
    "SendGrid": r"SG\.[\w-]{16,64}\.[\w-]{16,}",
    "Mailgun, Mailchimp, Brevo": r"key-#{32}(?!@)|#{32}-us\d+|xkeysib-[\w-]{64,}",
    "Twilio, Telegram": r"SK#{32}(?!@)|(?:bot)?\d{8,10}:AA[\w-]{32,}",
    "Discord": r"[MNO]@{23,27}\.[\w-]{6}\.[\w-]{27,}",
    "Linear, Notion": r"lin_(?:api|oauth)_@{32,}|(?:ntn|secret)_@{40,}",
    "Figma, Airtable": r"figd_[\w-]{32,}|pat@{14}\.#{64,}",
    "DigitalOcean, Heroku, Netlify": r"do[opr]_v1_#{64,}|HRKU-[\w-]{30,}|nf[pcoub]_@{36,}",
    "Fly, Vercel, Tailscale": r"fm[12][ar]?_[\w+/=]{80,}|fo1_[\w-]{40,}|vc[pkiar]_@{24,}|tskey-[a-z]{3,9}-[\w-]{20,}",
    "HashiCorp, Pulumi": r"hv[sbr]\.(?=[\w-]{0,40}\d)[\w-]{24,}|@{14}\.atlasv1\.[\w=-]{40,}|pul-#{40,}",
    "Doppler, 1Password, age": r"dp\.(?:pt|st|sa|ct)\.[\w.-]{40,}|ops_eyJ[\w+/=-]{40,}|AGE-SECRET-KEY-1@{50,}",
    "Supabase, PlanetScale, Neon": r"sbp_#{40,}|sb_secret_[\w-]{20,}|pscale_(?:tkn|pw|oauth)_[\w.=-]{30,}|napi_@{50,}",
    "Databricks, Postman": r"dapi#{32,}(?:-\d)?|PMAK-#{24}-#{34,}",
    "Sentry, Grafana, New Relic": r"sntry[su]_[\w+/=]{40,}|gl(?:c_eyJ|sa_)[\w+/=]{32,}|NR(?:AK|II|AA)-[\w-]{27,}",
    "Sonar, CircleCI, Buildkite, PostHog": r"sq[upa]_#{40,}|CCIP[AR][TJ]_\w{40,}|bkua_#{40,}|phx_@{40,}",
    "Mapbox": r"sk\.eyJ[\w.-]{40,}",
    "JSON web tokens": r"eyJ[\w-]{8,300}+\.[\w-]{8,}(?:\.[\w-]+)*|eyJ[\w-]{301,}(?:\.[\w-]+)*",
    "Private keys in base64": r"LS0tLS1CRUdJTiB(?:SU0EgUFJJ|QUklWQVRF|FQyBQUklW|PUEVOU1NI)[\w+/=]{20,}",
}
_TOKEN = r"(?<!@)(?=[\w.:~+/$-]{16})(?:" + "|".join(VENDORS.values()) + ")"
_TOKEN = _TOKEN.replace("@", "[A-Za-z0-9]").replace("#", "[0-9a-f]")

_WORD = r"""\\{0,7}["']?((?<=["'])[^\n"'\\]+|[^\s"'`\\]+)"""
_OPTIONS = r"\b[^\n|;&]{0,200}? "
# A word that must be in the text, and a rule for the text in lower case whose group is the secret.
_PLACES = [
    ("://", r"""://[^\s:/?#"'<>\[\]]{0,100}:(?!\d{1,5}[/?,])([^\s/"<>`]{1,300}|[^\s@"<>`]{1,100})@[\w\[$<{%/(-]"""),
    ("://", r"://([0-9a-f]{32,100})(?::x-oauth-basic)?@"),
    ("@tcp(", r"""(?<=\w):([^\s:"']{1,100})@tcp\("""),
    ("hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    ("/api/webhooks/", r"/api/webhooks/\d{15,22}/([\w-]{30,})"),
    ("webhook.office.com", r"webhook\.office\.com/webhookb2/([\w@/-]{30,})"),
    ("hooks.zapier.com", r"hooks\.zapier\.com/hooks/catch/(\d+/\w+)"),
    ("sig", r"sig(?<=[?&;-]sig)(?:nature)?=([\w%+/=-]{30,})"),
    ("curl", rf"""curl{_OPTIONS}(?:-u ?|--user[ =]|--proxy-user[ =])\\?["']?[^\s:]{{1,100}}:([^\s"'`\\]+)"""),
    ("sshpass", rf"sshpass -p ?{_WORD}"),
    ("redis-cli", rf"redis-cli{_OPTIONS}-a {_WORD}"),
    (" login ", rf"(?:docker|podman|az|oc|registry) login{_OPTIONS}-p {_WORD}"),
    ("mongo", rf"mongo(?:sh|dump|restore){_OPTIONS}-p {_WORD}"),
    ("identified ", r"""(?:user|grant) [^;]{1,200}?identified (?:with \w{1,40} )?by \\{0,7}["']([^\n"'\\]+)"""),
    ("login", r"login\s{1,20}\S{1,100}\s{1,20}password[ \t]{1,20}(\S{1,200})(?=[ \t\r]{0,20}(?:\n|$))"),
]
# `-P` is a port, so this one reads the text as it is.
_MYSQL = rf"(?:mysql|mariadb)(?:dump|admin)?{_OPTIONS}-p{_WORD}"
_CREDENTIAL = r"[ \t]{1,9}([\w.~+/=:|%!*-]{6,})"
_HEADERS = [
    (
        "authorization",
        rf"""authorization[\\"'\]:=>, \t`]{{1,20}}(?:basic|token|bot|apikey|negotiate|ntlm){_CREDENTIAL}""",
    ),
    ("bearer", rf"bearer{_CREDENTIAL}"),
]
_COOKIES = r"""cookie[\\"']{0,8}: [\\"' ]{0,8}(\w[^\n"'\\]{0,4000})"""

_KEY_EDGE = r"-{4,5} ?(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-(Lines|MAC): \w+"
_KEY_GAP = 160
"""Room between a key's lines for headers, quotes, line numbers, or a file name from grep."""


def find(text: Text) -> Iterator[Span]:
    # A token inside an address follows an escape such as %3D.
    for match in rule(_TOKEN).finditer(rule(r"%(?:20|22|3[AD])").sub("%%%", text.plain)):
        if not rule(r"(?i)[-_](?:your|my|example)[-_]|[-_]here$").search(match[0]):
            yield match.span()
    yield from _private_keys(text.plain)
    places = [match for word, pattern in _PLACES if word in text.lower for match in rule(pattern).finditer(text.lower)]
    if "mysql" in text.plain or "mariadb" in text.plain:
        places += rule(_MYSQL).finditer(text.plain)
    for match in places:
        if not is_placeholder(_group(text, match)):
            yield match.span(1)
    for word, pattern in _HEADERS:
        for match in rule(pattern).finditer(text.lower) if word in text.lower else ():
            value = _group(text, match).rstrip(".:")
            if not is_placeholder(value) and (
                is_random(value) or rule(r"[A-Za-z].?\d|\d[A-Za-z]|=$|\w{24}").search(value)
            ):
                yield match.start(1), match.start(1) + len(value)
    for match in rule(_COOKIES).finditer(text.lower):
        for cookie in rule(r"=([^\s;]{12,})").finditer(text.plain, *match.span(1)):
            if is_random(cookie[1]) and MARK not in cookie[1]:
                yield cookie.span(1)


def _group(text: Text, match: re.Match[str]) -> str:
    return text.original[match.start(1) : match.end(1)]


def _private_keys(text: str) -> Iterator[Span]:
    """Lines of base64 that follow a BEGIN line or lead to an END line, since either may have been cut off."""
    if "PRIVATE KEY" not in text and "Private-Lines" not in text:
        return
    start = end = -_KEY_GAP - 1
    opened = filled = False
    for match in rule(rf"{_KEY_EDGE}|(?<![A-Za-z\d+/])(?>[A-Za-z\d+/]|\\/){{16,}}+=*").finditer(text):
        edge = match[1] or match[2]
        if not edge and not (is_random(match[0]) or match[0].startswith(("MII", "b3Bl")) or "AAAA" in match[0]):
            continue
        if edge in ("BEGIN", "Lines") or match.start() - end > _KEY_GAP:
            if opened and filled:
                yield start, _last_line(text, end)
            start, opened, filled = match.start(), edge in ("BEGIN", "Lines"), False
        if edge in ("END", "MAC"):
            if filled or (opened and rule(r"[\s+-]*+[A-Za-z\d][\sA-Za-z\d+/=.-]*").fullmatch(text, end, match.start())):
                yield start, match.end()
            end, opened, filled = -_KEY_GAP - 1, False, False
        else:
            end, filled = match.end(), not edge
    if opened and filled:
        yield start, _last_line(text, end)


def _last_line(text: str, end: int) -> int:
    """A key that was cut off ends in a short line."""
    short = rule(r"""[ \t\r]{0,8}\n[ \t+-]{0,20}[A-Za-z\d+/=]{1,80}(?=[\r\n"'.…\\]|$)""").match(text, end)
    return short.end() if short else end
