import json

import msgspec
import pytest

from jolli_server.errors import BadInput
from jolli_server.methods import recall as methods
from jolli_server.records import Conversation, Evidence, Link, Message, Note, Plan, Turn, TurnRef, timestamp
from support.memories import remember, topic


def work(repo, subject, *topics, **fields):
    commit = repo.commit(subject, {f"{subject}.txt": subject})
    remember(repo, commit, *topics, **fields)
    return commit


def recall(repo, branch="", **params):
    return methods.recall(repo.context(), methods.RecallParams(branch=branch, **params))


def text(repo, branch="", **params):
    return methods.recall_text(repo.context(), methods.RecallTextParams(branch=branch, **params)).markdown


def briefing(repo):
    return methods.briefing(repo.context(), methods.BriefingParams()).markdown


def told(repo, branch="", **params):
    found = recall(repo, branch, **params)
    return found.state, [commit.commit_message for commit in found.commits]


def listed(repo):
    return {b.branch: b.commit_count for b in methods.list_branches(repo.context(), methods.BranchesParams()).branches}


@pytest.fixture
def hooks(repo):
    """Two commits on feature/webhook-retries, above one on main."""
    work(repo, "Base")
    repo.git("switch", "-qc", "feature/webhook-retries")
    plan = Plan("reliability", "Webhook reliability", "", "", "1. Deduplicate")
    work(repo, "Dedupe", topic("Idempotence", "- A unique index, not Redis.", trigger="Paid twice."), plans=[plan])
    note = Note("keep", "Retention", "snippet", "", "", "Thirty days.")
    work(repo, "Retry", topic("Backoff", "Six attempts.", todo="Add a replay command."), notes=[note])
    return repo


BOTH = ["Dedupe", "Retry"]


def test_an_unmerged_branch_is_what_git_has_above_the_trunk(hooks):
    assert told(hooks) == ("unmerged", BOTH)
    assert told(hooks, depth=1) == ("unmerged", ["Retry"])
    assert told(hooks, "main") == ("trunk", ["Base"])
    hooks.git("reset", "-q", "--hard", "HEAD~")
    assert told(hooks) == ("unmerged", ["Dedupe"])
    hooks.git("switch", "-q", "--detach")
    assert told(hooks) == ("unmerged", ["Dedupe"])


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff"])
def test_a_merged_branch_is_still_recalled_and_the_trunk_has_its_work(hooks, how):
    work(hooks, "Mistake")
    hooks.git("reset", "-q", "--hard", "HEAD~")
    hooks.git("switch", "-q", "main")
    hooks.git("merge", "-q", how, "feature/webhook-retries")
    assert told(hooks) == ("trunk", ["Base", *BOTH])
    assert told(hooks, "feature/webhook-retries") == ("merged", BOTH)
    hooks.git("branch", "-d", "feature/webhook-retries")
    assert told(hooks, "webhook") == ("merged", BOTH)
    assert listed(hooks) == {"main": 3, "feature/webhook-retries": 2}


def test_a_squashed_branch_is_followed_to_the_trunk(hooks):
    sources = [Link(commit, "squash", "patch") for commit in hooks.git("rev-list", "main..").split()]
    hooks.git("switch", "-q", "main")
    work(hooks, "Webhooks (#7)", derived_from=sources)
    assert told(hooks, "feature/webhook-retries") == ("merged", ["Webhooks (#7)"])
    hooks.git("branch", "-D", "feature/webhook-retries")
    assert told(hooks, "feature/webhook-retries") == ("merged", ["Webhooks (#7)"])


def test_an_amended_commit_appears_once_and_undoing_it_brings_back_the_old(hooks):
    old = hooks.git("rev-parse", "HEAD")
    hooks.git("commit", "-q", "--amend", "-m", "Retry well")
    remember(hooks, derived_from=[Link(old, "amend", "hook")])
    assert told(hooks) == ("unmerged", ["Dedupe", "Retry well"])
    hooks.git("reset", "-q", "--hard", old)
    assert told(hooks) == ("unmerged", BOTH)


def test_a_renamed_branch_answers_to_both_names_even_once_merged(hooks):
    hooks.git("branch", "-m", "deliveries")
    assert told(hooks) == ("unmerged", BOTH)
    assert told(hooks, "feature/webhook-retries") == ("renamed", BOTH)
    assert listed(hooks) == {"main": 1, "deliveries": 2}
    hooks.git("branch", "-f", "main")
    assert told(hooks) == ("merged", BOTH)


def test_an_abandoned_branch_is_recalled_as_it_last_stood(hooks):
    work(hooks, "Mistake")
    hooks.git("reset", "-q", "--hard", "HEAD~")
    work(hooks, "Better")
    hooks.git("switch", "-q", "main")
    hooks.git("branch", "-D", "feature/webhook-retries")
    assert told(hooks, "webhook") == ("deleted", [*BOTH, "Better"])
    assert told(hooks) == ("trunk", ["Base"])


def test_a_branch_from_develop_leaves_out_develops_work(hooks):
    hooks.git("branch", "develop")
    hooks.git("switch", "-qc", "next")
    work(hooks, "Next")
    assert told(hooks) == ("unmerged", ["Next"])
    assert told(hooks, "webhook") == ("merged", BOTH)
    assert told(hooks, "develop") == ("unmerged", BOTH)


def test_a_branch_that_is_only_on_a_remote(hooks):
    hooks.git("update-ref", "refs/remotes/origin/theirs", "HEAD~")
    assert told(hooks, "theirs") == told(hooks, "origin/theirs") == ("unmerged", ["Dedupe"])


def test_words_find_one_branch_or_offer_a_choice(hooks):
    assert recall(hooks, "WEBHOOK retries\n").branch == recall(hooks, "backoff").branch == "feature/webhook-retries"
    hooks.git("switch", "-qc", "fix/webhook-auth", "main")
    assert recall(hooks).query == "fix/webhook-auth"
    work(hooks, "Sign")
    several = recall(hooks, "webhook")
    assert [b.branch for b in several.branches] == ["fix/webhook-auth", "feature/webhook-retries"]
    for nothing in ("zebra", "%", "--all", "'", "a\0b"):
        assert (len(recall(hooks, nothing).branches), recall(hooks, nothing).matched) == (3, False)
    hooks.git("branch", "retries", "main")
    assert recall(hooks, "retries").query == "retries"


def test_the_budget_holds_and_cuts_decisions_last_and_never_in_half(repo):
    repo.git("switch", "-qc", "long")
    decisions = {}
    for n in range(8):
        decisions[f"T{n}"] = f"选择 {n}: " + 'a "queue" <b> ' * 20
        wordy = {"trigger": "why " * 100, "response": "how " * 200, "todo": f"Follow up {n}."}
        plan = Plan(f"p{n}", "Plan", "", "", "step\n" * 400)
        work(repo, f"C{n}", topic(f"T{n}", decisions[f"T{n}"], **wordy), recap="so " * 50, plans=[plan])
    counts = []
    for budget in (300, 500, 900, 1500, 2000, 3000, 5000, 8000, 20000):
        found = recall(repo, budget=budget)
        assert len(msgspec.json.encode(found)) <= found.estimated_tokens * 4 <= budget * 4 - 60
        for options in ({"full": True}, {}, {"catalog": True}):
            assert len(text(repo, budget=budget, **options).encode()) < budget * 4
        topics = [t for commit in found.commits for t in commit.topics]
        assert [t.title for t in topics] == list(decisions)[8 - len(topics) :]
        assert all(t.decisions == decisions[t.title] and t.todo and t.response in ("", "how " * 200) for t in topics)
        assert len(topics) == 8 or not any(t.trigger or t.response for t in topics)
        assert found.truncated == (budget < 20000)
        counts.append(len(topics))
    assert counts == sorted(counts) and 0 < counts[2] < 8 == counts[4]


def test_text_says_when_it_recalls_no_branch(repo):
    remember(repo)
    asked = (methods.RecallTextParams(branch=branch) for branch in ("main", "nothing like it"))
    assert [methods.recall_text(repo.context(), params).is_catalog for params in asked] == [False, True]


def test_the_catalog_counts_a_long_trunk_and_lists_only_its_end(repo):
    made = [work(repo, f"C{n}", commit_date=timestamp(1e9 + n)) for n in range(12)]
    work(repo, "Revert", derived_from=[Link(made[0], "revert", "message")])
    (main,) = methods.list_branches(repo.context(), methods.BranchesParams()).branches
    assert (main.commit_count, main.period.start, main.commit_messages[0]) == (13, timestamp(1e9), "C3")
    assert recall(repo).commits[0].status == "reverted"


def test_one_huge_topic_shuts_nothing_else_out(hooks):
    work(hooks, "Huge", topic("Huge", "word " * 5000))
    found = recall(hooks, budget=2000)
    assert [t.title for c in found.commits for t in c.topics] == ["Idempotence", "Backoff"]
    assert found.omitted == ["oversized topics"]


@pytest.mark.parametrize("params", [{"budget": 10}, {"depth": 0}])
def test_limits_that_leave_nothing_are_refused(hooks, params):
    with pytest.raises(BadInput, match="Give"):
        recall(hooks, **params)


def test_a_drafts_reasons_come_from_the_conversation_and_the_rest_only_on_request(hooks):
    said = [Message("human", "Hello there. Use a table, not a queue."), Message("tool", "noise")]
    id = hooks.workspace().private.save_turn(Turn(1, timestamp(), said))
    draft = topic("Dead letters", evidence=[Evidence(id, 0, 13, 38, "human"), Evidence("0" * 32, 0, 0, 1)])
    work(hooks, "Park", draft, conversations=[Conversation("claude", "s", [TurnRef("k", id, "edits")])])
    for shown in (briefing(hooks), text(hooks), text(hooks, full=True)):
        assert "Use a table, not a queue." in shown and "Hello" not in shown
    assert "1 passage of private conversation" in text(hooks, full=True)
    assert recall(hooks, include_transcripts=True).commits[-1].transcript == said[:1]


def test_the_briefing(hooks):
    shown = briefing(hooks)
    assert shown.startswith("[Jolli Memory — feature/webhook-retries]")
    for part in ("2 commits", "A unique index, not Redis.", "Add a replay command.", "Webhook reliability"):
        assert part in shown
    assert "idle" not in shown
    for name in ("development", "staging", "production", "master", "develop"):
        hooks.git("branch", "-m", name)
        assert briefing(hooks) == ""
    hooks.git("switch", "-qc", "fresh", "main")
    assert briefing(hooks) == ""


def test_a_long_idle_branchs_briefing_stays_short_and_skips_what_was_reverted(repo):
    repo.git("switch", "-qc", "old")
    for n in range(12):
        many = "\n".join(f"- Choice {n}.{i} was made for a reason that takes a line to tell." for i in range(4))
        last = work(repo, f"C{n}", topic("T", many, todo=f"Finish {n}."), committed_at=timestamp(1e9 + n))
    work(repo, "Revert", derived_from=[Link(last, "revert", "message")], committed_at=timestamp(1e9 + 20))
    shown = briefing(repo)
    assert 300 * 4 < len(shown.encode()) <= 500 * 4
    assert "Choice 10.0" in shown and "Finish 10." in shown and "Choice 11" not in shown
    assert "days: run /jolli-recall" in shown


def test_the_command(hooks):
    assert "Six attempts." in hooks.jolli("recall").stdout
    found = hooks.json("context", "--arg-stdin", "--no-plans", "--format", "json", stdin="webhook\n")
    assert (found["type"], found["commitCount"], found["totalFilesChanged"], found["plans"]) == ("recall", 2, 2, [])
    assert found["notes"] == [{"id": "keep", "title": "Retention", "content": "Thirty days."}]
    hooks.jolli("recall", "--output", "out/context.md")
    assert all(part in (hooks.root / "out/context.md").read_text() for part in ("Paid twice.", "1. Deduplicate"))
    assert hooks.json("recall", "--catalog", "--format", "json")["branches"][0]["topicTitles"][-1] == "Backoff"
    failed = hooks.jolli("recall", "--format", "json", cwd=hooks.sandbox.home, check=False)
    assert (failed.returncode, json.loads(failed.stdout)["type"]) == (1, "error")


def test_the_hook_speaks_only_in_an_enabled_repository(hooks):
    assert "Six attempts." in hooks.jolli("briefing").stdout
    for folder in (hooks.root, hooks.sandbox.home):
        done = hooks.jolli("briefing", "--hook", cwd=folder)
        assert done.stdout + done.stderr == ""
    (hooks.workspace().private.folder / "hook.sh").touch()
    said = hooks.json("briefing", "--hook", stdin="{}")["hookSpecificOutput"]
    assert said == {"hookEventName": "SessionStart", "additionalContext": briefing(hooks)}


def test_a_repository_with_no_commits(sandbox):
    sandbox.run("git", "init", "-q", "empty")
    assert "no memories here yet" in sandbox.run("jolli", "recall", cwd=sandbox.folder / "empty").stdout


def test_captured_work_is_recalled_and_explained_through_a_rebase_and_a_squash(repo):
    repo.enable().git("switch", "-qc", "feature/cents")
    repo.commit("Use cents\n\nFloats drifted by a cent.", {"money.py": "SCALE = 100\n"})
    repo.commit("Round to even\n\nHalf up biased the totals.", {"money.py": "SCALE = 100\nROUNDING = 'even'\n"})
    repo.wait()
    repo.git("switch", "-q", "main")
    repo.commit("Elsewhere", {"other.py": "pass\n"})
    repo.git("rebase", "-q", "main", "feature/cents")
    repo.wait()
    assert [message.split("\n")[0] for message in told(repo)[1]] == ["Use cents", "Round to even"]
    assert "Floats drifted by a cent." in briefing(repo)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "feature/cents")
    repo.commit("Money (#3)")
    repo.git("branch", "-D", "feature/cents")
    repo.wait()
    assert told(repo, "cents") == ("merged", ["Money (#3)"])
    shown = repo.jolli("why", "money.py:2").stdout
    assert "Half up biased the totals." in shown and "Floats" not in shown
