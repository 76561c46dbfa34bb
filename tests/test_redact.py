"""Every secret here is made up, and is put together at run time so that no scanner takes it for a real one."""

import json
import random
import re
import string

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jolli_server.redact import redact, redact_value
from jolli_server.redact.text import is_random

MARK = "[REDACTED]"
ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def made_up(length, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


TOKENS = [
    *(
        prefix.replace(" ", "") + made_up(length)
        for prefix, length in {
            "sk- ant-api03-": 95, "sk- jol-": 40, "sk- proj-": 120, "sk- ": 48, "gh p_": 36, "gh s_": 36,
            "github _pat_": 82, "gl pat-": 20, "AI za": 35, "ya 29.": 90, "GOC SPX-": 28, "xo xb-1234567890-": 24,
            "xa pp-1-": 40, "sk _live_": 24, "rk _test_": 24, "wh sec_": 32, "np m_": 36, "py pi-AgEI": 90, "h f_": 34,
            "gs k_": 52, "xa i-": 80, "lin _api_": 40, "nt n_": 46, "dckr _pat_": 27, "ATA TT3": 180, "hv s.1": 90,
            "sntr ys_": 90, "123456789 :AA": 33, "tsk ey-auth-": 40, "LS0tLS1CRUdJTiB SU0EgUFJJ": 200,
        }.items()
    ),
    "AK" + "IA" + made_up(16, string.ascii_uppercase + "234567"),
    "shp" + "at_" + made_up(32, HEX),
    "dop" + "_v1_" + made_up(64, HEX),
    "S" + f"G.{made_up(22)}.{made_up(43)}",
    "ey" + f"J{made_up(33)}.eyJ{made_up(2000)}.{made_up(43)}",
    "sk-" + f"jol-{made_up(60)}.{made_up(43)}",
]  # fmt: skip

PASSWORDS = ["hunter" + "2!x", "Tr0ub4" + "dor&3", "s3cr3t" + "-Pa55", "Winter" + "2031", made_up(24), made_up(32, HEX)]
PASSWORD_PLACES = r"""
DB_PASSWORD=§
+export PGPASSWORD="§"
  password: §
  - MYSQL_ROOT_PASSWORD=§
password = §
spring.datasource.password=§
{"user": "app", "password": "§", "port": 5432}
connect(host="db", password='§')
const dbPassword: string = "§";
password := "§"
'client_secret' => '§',
os.environ["DB_PASSWORD"] = "§"
os.getenv("DB_PASSWORD", "§")
process.env.DB_PASSWORD || '§'
user.setPassword("§");
if password == "§":
<password>§</password>
<add key="Password" value="§" />
ENV DB_PASSWORD §
postgres://app:§@db.example.com:5432/app
redis://:§@cache:6379
app:§@tcp(db:3306)/app
Server=db;User Id=sa;Password=§;Encrypt=true
host=db user=app password=§ dbname=app
https://example.com/login?user=a&password=§&next=home
tool --password § --verbose
tool --db-password=§ run
mysql -u root -P3306 -p§ app
curl -s -u admin:§ https://example.com
sshpass -p '§' ssh host
docker login -u me -p § registry.example.com
CREATE USER app IDENTIFIED BY '§';
ALTER ROLE app WITH PASSWORD '§';
machine example.com login me password §
the password is §
The password for the staging database is §, so try that.
I changed the admin password to `§`.
log in with password § and look
**Password:** §
Use user bob, password: § and tell me
""".strip().splitlines()
KEY_PLACES = r"""
API_KEY=§
aws_secret_access_key = §
  token: §
{"accessToken":"§"}
//registry.example.com/:_authToken=§
curl -H "Authorization: Bearer §" https://example.com
Authorization: Basic §
headers = {"Authorization": "token §"}
x-api-key: §
Cookie: theme=dark; session=§; lang=en
https://example.com/v1?api_key=§&q=1
https://hooks.slack.com/services/§
https://a.example.com/blob?sv=1&sig=§
AccountName=a;AccountKey=§;EndpointSuffix=example.com
SECRET_KEY_BASE=§
DATADOG_KEY=§
my API key is § now
tool --token §
""".strip().splitlines()
INTACT = r"""
commit 3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39 fixes the token refresh
The key is 3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39.
{"id": "123e4567-e89b-12d3-a456-426614174000", "key": "123e4567-e89b-12d3-a456-426614174000"}
if token == "":
API_KEY=your-key-here
ANTHROPIC_API_KEY=sk-ant-your-key-here
password = os.environ["X"]
const password = process.env.DB_PASSWORD;
token: str
    password: str | None = None
    password: SecretStr
max_tokens=8192
"input_tokens": 1234567,
connect(user=user, password=password)
    self.password = password
password = getpass("Password: ")
print("Password: " + name + "!")
PASSWORD=${DB_PASSWORD}
password: ${{ secrets.DB_PASSWORD }}
PASSWORD=$DB_PASSWORD
password: <your password>
password: "********"
PASSWORD_FILE=/run/secrets/db
PWD=/home/dev/project2
postgres://user:password@localhost/db
postgres://{user}:{password}@{host}/db
http://localhost:3000/@vite/client
ssh://git@example.com:22/team/app.git
Authorization: Bearer $TOKEN
headers = {"Authorization": f"Bearer {token}"}
Use Bearer authentication for the API.
The password is hashed with bcrypt, and the token is refreshed hourly.
The password is SHA-256 hashed.
The secret is stored in `config/secrets.yml`.
Pass the password to `connect()`.
--password PASSWORD  the password to use
docker login --password-stdin
mysql -u root -p app
"password": "Password must have 8 characters."
PASSWORD = "password"
token = "identifier"
id-token: write
key: ubuntu-22.04-node20-modules
sk-learn-compatible-estimators-and-more
if line == "-----BEGIN RSA PRIVATE " "KEY-----":
"integrity": "sha512-Zm9vYmFyYmF6cXV4Zm9vYmFyYmF6cXV4Zm9vYmFy=="
""".strip().splitlines()

WRAPPINGS = [
    lambda text: text,
    lambda text: f"Déjà vu İ\r\n{text}\r\nnext line\r\n",
    lambda text: json.dumps({"output": f"first\n{text}\nlast"}),
    lambda text: json.dumps(json.dumps({"output": f"first\n{text}\nlast"})),
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
def test_vendor_tokens(token):
    for place in ["§", "use §, please", "+§", "a%3D§&b", "\x1b[31m§\x1b[0m", "密钥是§。"]:
        for wrap in WRAPPINGS[:2] if "密" in place else WRAPPINGS:
            assert redact(wrap(place.replace("§", token))) == wrap(place.replace("§", MARK))


@pytest.mark.parametrize("place", PASSWORD_PLACES + KEY_PLACES)
def test_only_the_value_goes(place):
    for secret in PASSWORDS if place in PASSWORD_PLACES else [made_up(40), made_up(32, HEX), made_up(900)]:
        for wrap in WRAPPINGS:
            assert redact(wrap(place.replace("§", secret))) == wrap(place.replace("§", MARK))


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("DB_PASSWORD=§", "swordfish"),
        ("db:\n  password: § # for now", "swordfish"),
        ('password = "§"', "correct horse battery staple"),
        ('password = "§"', 'it\\"s-me'),
        ("password: '§'", "пароль-секрет"),
        ('the password is "§"', "swordfish"),
        ("amqp://app:§@queue/", "p@ss:w0rd"),
        ("amqp://app:§@queue/", "ab/cd+ef"),
        ("- name: DB_PASSWORD\n  value: §", "swordfish"),
        ("password: |\n  §\n", "swordfish9"),
    ],
)
def test_unusual_passwords(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MARK)


@pytest.mark.parametrize("text", INTACT)
def test_ordinary_text_stays(text):
    for wrap in WRAPPINGS:
        assert redact(wrap(text)) == wrap(text)


@pytest.mark.parametrize("kind", ["", "RSA ", "OPENSSH ", "ENCRYPTED "])
@pytest.mark.parametrize("prefix", ["", "+", "-", "    ", "# ", "    12→", "keys/id.pem:3:"])
@pytest.mark.parametrize("kept", [slice(None), slice(4), slice(2, None)], ids=["whole", "no end", "no start"])
def test_private_keys(kind, prefix, kept):
    body = [*(made_up(64, ALNUM + "+/", seed) for seed in range(6)), "q7Zk=="]
    lines = [f"-----BEGIN {kind}PRIVATE " + "KEY-----", *body, f"-----END {kind}PRIVATE " + "KEY-----"]
    text = "Look at this.\n" + "".join(f"{prefix}{line}\n" for line in lines[kept]) + "What is wrong?"
    for wrap in WRAPPINGS:
        clean = redact(wrap(text))
        assert not any(line[-20:] in clean for line in body)
        assert "Look at this." in clean and "What is wrong?" in clean


def test_values():
    class Turn(msgspec.Struct, frozen=True):
        text: str
        extra: dict
        size: int = 3

    turn = Turn(f"use {TOKENS[0]}", {"password": "swordfish", "all": [(TOKENS[1], None)], "key": "name"})
    assert redact_value([turn]) == [Turn(f"use {MARK}", {"password": MARK, "all": [(MARK, None)], "key": "name"})]
    assert TOKENS[0] in turn.text
    assert redact_value(empty := dict.fromkeys(["password", "API_KEY", "TOKEN", "key"], "")) == empty


PIECES = st.sampled_from(
    [*TOKENS, *PASSWORDS, *PASSWORD_PLACES, *KEY_PLACES, *INTACT, MARK, "password", "token", " is ", *"=:\"'\\\n @/"]
)


@settings(max_examples=500)
@given(st.lists(PIECES | st.text(max_size=4), max_size=8), st.sampled_from(PASSWORDS))
def test_redacting_twice_changes_nothing(pieces, secret):
    once = redact("".join(pieces).replace("§", secret))
    assert redact(once) == once


@given(st.lists(PIECES | st.text(max_size=4), max_size=6), st.sampled_from(TOKENS), st.integers(0, 6))
def test_no_surroundings_hide_a_token(pieces, token, position):
    pieces = [piece for piece in pieces if piece != token]
    pieces.insert(position, f" {token} ")
    assert token[-12:] not in redact("".join(pieces))


@given(st.text("abAB01-é", max_size=16))
def test_randomness_is_judged_by_the_mean_length_of_runs(value):
    runs = re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)
    assert is_random(value) == (len(runs) >= 4 and len("".join(runs)) < 3.4 * len(runs))


@pytest.mark.parametrize("unit", ["secret=a:", "pw={", "pw=“", "eyJ-", "://a:", "curl ", "PRIVATE KEY/", "\\"])
def test_a_secret_is_found_after_a_long_contrived_line(unit):
    assert redact(unit * (20_000 // len(unit)) + "\nDB_PASSWORD=swordfish").endswith(f"\nDB_PASSWORD={MARK}")
