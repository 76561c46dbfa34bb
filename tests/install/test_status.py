from support.chat import Chat


def problems(status):
    return {
        check["name"]: f"{check['detail']} {check['nextStep']}" for check in status["checks"] if check["level"] != "ok"
    }


def test_status_when_disabled_succeeds_and_writes_nothing(repo):
    assert "Run `jolli enable`" in repo.jolli("status").stdout
    status = repo.json("status", "--json", "--refresh")
    assert (status["enabled"], status["gitHookInstalled"], status["summaryCount"]) == (False, False, 0)
    assert not (repo.root / ".git/jolli").exists()


def test_status_counts_sessions_and_names_records_that_no_reader_understands(repo):
    chat = Chat(repo.enable()).turn("Add a", {"a.py": "a = 1\n"})
    repo.memory(repo.commit("Add a"))
    status = repo.json("status", "--json")
    assert problems(status) == {}
    assert (status["summaryCount"], status["sessionsBySource"], status["provider"]) == (1, {"claude": 1}, None)
    assert status["mostRecentSession"]["sessionId"] == chat.id
    assert status["gitHookInstalled"] and status["claudeHookInstalled"] and status["claudeDetected"]
    chat.row("hologram", {"content": "private words"})
    report = repo.jolli("status", "--refresh").stdout
    assert ("hologram" in report, "private words" in report) == (True, False)


def test_status_names_a_new_work_tree_until_it_is_set_up(repo):
    linked = repo.enable().root.with_name("linked")
    repo.git("worktree", "add", "-q", linked)
    for place in (repo.root, linked):
        said = problems(repo.json("status", "--json", cwd=place))["Work trees"]
        assert f"in {linked}. Run `jolli enable`" in said
    assert problems(repo.enable().json("status", "--json", cwd=linked)) == {}


def test_status_says_why_a_memory_waits(repo, model):
    model.outage = 401
    commit = repo.enable().commit("Work", {"a.py": "1"})
    repo.wait()
    status = repo.json("status", "--json")
    [job] = status["queue"]["jobs"]
    assert (status["provider"]["source"], job["commitHash"]) == ("anthropic-env", commit)
    assert job["error"] in problems(status)["Queue"] and "when the settings change" in problems(status)["Queue"]
    assert repo.json("view", "--commit", "1", "--format", "json")["summaryError"] == job["error"]


def test_status_names_an_unreadable_store_an_unwritable_bank_and_bad_settings(sandbox, repo):
    repo.write({sandbox.home / "Documents": "a file", sandbox.home / ".local/share/opencode/opencode.db": "junk" * 99})
    repo.memory(repo.enable().commit("Work", {"a.py": "1"}))
    status = repo.json("status", "--json", "--refresh")
    assert (status["memoryBank"]["kind"], list(status["unreadableSources"])) == ("unwritable", ["opencode"])
    assert set(problems(status)) == {"Memory Bank", "Sessions"}
    sandbox.configure(maxTokens="many")
    assert "maxTokens" in problems(repo.json("status", "--json"))["Summaries"]


def test_a_setting_that_is_nearly_spelt_right_is_pointed_out(repo):
    repo.sandbox.configure(exclude_pattern=["secrets/"], telemetry="off", model="haiku")
    (check,) = [check for check in repo.json("status", "--json")["checks"] if "no effect" in check["detail"]]
    assert check["detail"] == "`exclude_pattern` has no effect." and "`excludePatterns`" in check["nextStep"]
