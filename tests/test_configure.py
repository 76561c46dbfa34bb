import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from jolli_server import settings
from jolli_server.context import Context
from jolli_server.errors import BadInput
from jolli_server.features.configure import known
from jolli_server.methods.configure import ConfigureParams, configure
from support.sandbox import JOLLI

KEY = "sk-ant-" + "api03-0123456789Qz7Lm2Xw9Rt4Vb8Nk5Hp3Jd6ghij"


@pytest.fixture
def file(sandbox):
    path = settings.path(sandbox.env)
    path.parent.mkdir(parents=True)
    return path


def run(sandbox, *args, **options):
    return sandbox.run(JOLLI, "configure", *args, **options)


def call(sandbox, **params):
    result = configure(Context(sandbox.folder, sandbox.env), ConfigureParams(**params))
    return {setting.key: setting for setting in result.settings}


def test_typed_values_are_stored_with_their_types_for_the_owner_alone(sandbox, file):
    file.write_text("{}")
    pairs = [
        "maxTokens=100",
        "codexEnabled=No",
        "excludePatterns=docs/**, *.log",
        "model=a=b",
        "localFolder=my/../bank",
    ]
    run(sandbox, *(f"--set={pair}" for pair in pairs), "--set", "slack.workspaceUrl=https://example.slack.com")
    assert json.loads(file.read_text()) == {
        "maxTokens": 100,
        "codexEnabled": False,
        "excludePatterns": ["docs/**", "*.log"],
        "model": "a=b",
        "localFolder": str(sandbox.folder / "bank"),
        "slack": {"workspaceUrl": "https://example.slack.com"},
    }
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_showing_writes_nothing(sandbox):
    assert "sonnet (default)" in run(sandbox).stdout
    listed = run(sandbox, "--list-keys").stdout
    assert all(key in listed and setting.description in listed for key, setting in known().items())
    assert not (sandbox.home / ".jolli").exists()


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("maxTokens", "8192abc", "whole number from 1 up"),
        ("maxTokens", "0", "whole number"),
        ("maxTokens", True, "whole number"),
        ("syncPollIntervalSec", 5, "from 5400 to 86400"),
        ("logLevel", "banana", "debug, error, info, warn"),
        ("logLevel", "\udcff", "one of"),
        ("codexEnabled", "maybe", "true or false"),
        ("excludePatterns", [1], "list of texts"),
        ("jolliUrl", "example.com", "https://"),
        ("localAgentModel", "a\nb", "one line"),
        ("localAgentModel", "\udcff", "one line"),
        ("apiKey", "", "is empty"),
        ("localFolder", "~/.gitconfig", "names a file"),
        ("max_token", "1", "Did you mean `maxTokens`"),
        ("slack", "1", "no setting `slack`"),
    ],
)
def test_one_bad_value_changes_nothing(sandbox, file, key, value, message):
    with pytest.raises(BadInput, match=message):
        call(sandbox, set={"model": "haiku", key: value})
    assert not file.exists()


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["--set", f"apiKey={KEY}"], 0),
        (["--set", f"model={KEY}", "--set", f"openaiBaseUrl=http://me:{KEY[7:]}@localhost/v1", "--json"], 0),
        (["--set", f"apikey={KEY}"], 1),
        (["--set", f"logLevel={KEY}"], 1),
        (["--set", f"apiKey:{KEY}=="], 1),
        (["--set", "apiKey=", KEY], 1),
        (["--set", KEY], 1),
        (["--remove", f"apiKey={KEY}"], 1),
    ],
)
def test_secrets_are_never_printed(sandbox, file, args, code):
    file.write_text(json.dumps({"authToken": KEY, "futureToken": KEY}))
    done = run(sandbox, *args, check=False)
    assert done.returncode == code
    assert "0123456789" not in done.stdout + done.stderr


def test_a_settings_page_can_send_back_all_that_it_was_given(sandbox):
    shown = call(sandbox, set={"apiKey": KEY, "jolliUrl": "https://me:Qz7Lm2Xw9@example.com", "localFolder": "bank"})
    before = settings.load(sandbox.env)
    assert shown["apiKey"].value == "********ghij"
    call(sandbox, set={key: setting.value for key, setting in shown.items() if setting.value != ""})
    assert settings.load(sandbox.env) == before


def test_the_rest_of_the_file_is_kept_byte_for_byte(sandbox, file):
    original = '\ufeff{\r\n\t// 日本語\r\n\t"installId": "x", /* mine */\r\n}\r\n'.encode()
    file.write_bytes(original)
    call(sandbox, set={"model": "haiku", "slack.workspaceUrl": "https://example.slack.com"})
    assert settings.load(sandbox.env).model == "haiku"
    call(sandbox, remove=["model", "slack.workspaceUrl", "apiKey"])
    assert file.read_bytes() == original


def test_bad_values_are_named_and_can_be_mended_one_at_a_time(sandbox, file):
    file.write_text('{"logLevel": "banana", "slack": 5, "modle": "haiku"}')
    shown = run(sandbox, check=False)
    assert shown.returncode == 1
    assert "`logLevel` must be" in shown.stderr
    assert "modle" in shown.stdout
    assert call(sandbox, remove=["logLevel", "modle"])["slack.workspaceUrl"].problem
    call(sandbox, set={"slack.workspaceUrl": "https://example.slack.com"})
    assert json.loads(file.read_text()) == {"slack": {"workspaceUrl": "https://example.slack.com"}}


def test_a_file_that_does_not_parse_is_left_alone(sandbox, file):
    file.write_text('{\n"apiKey": oops}')
    with pytest.raises(BadInput, match=r"config\.json is not valid JSON.*line 2"):
        call(sandbox, set={"model": "haiku"})
    assert file.read_text() == '{\n"apiKey": oops}'


def test_processes_and_threads_writing_at_once_lose_nothing(sandbox, file):
    keys = [key for key, setting in known().items() if setting.type == "boolean"]
    with ThreadPoolExecutor(len(keys)) as pool:
        jobs = [pool.submit(run, sandbox, "--set", f"{key}=true") for key in keys[:5]]
        jobs += [pool.submit(call, sandbox, set={key: True}) for key in keys[5:]]
    assert all(job.result() for job in jobs)
    assert json.loads(file.read_text()) == dict.fromkeys(keys, True)


@pytest.mark.parametrize("text", [r'{"\ud800": 1}', r'{"model": "\ud800"}'])
def test_half_of_a_character_in_the_file_is_named(sandbox, text):
    sandbox.configure()
    settings.path(sandbox.env).write_text(text)
    for read in (settings.load, settings.stored):
        with pytest.raises(BadInput, match=r"config\.json has a"):
            read(sandbox.env)
