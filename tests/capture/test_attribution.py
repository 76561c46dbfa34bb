"""A memory holds the conversation that produced its commit, and no other."""

import os
import shutil

from support.chat import Chat, code, said, sessions
from support.sandbox import Repository, eventually
from support.traces import files_with


def test_each_commit_gets_its_own_session_and_idle_talk_goes_nowhere(repo):
    one = Chat(repo).turn("Write a", {"a.py": code("a")})
    two = Chat(repo).turn("Write b", {"b.py": code("b")})
    Chat(repo).turn("What is a monad?", reply="A monoid, because of endofunctors.")
    a, b = repo.commit("Add a", {"a.py": code("a")}), repo.commit("Add b", {"b.py": code("b")})
    assert sessions(repo.memory(a)) == {one.id}
    assert sessions(repo.memory(b)) == {two.id}
    assert repo.memory(a)["conversations"][0]["turns"][0]["why"] == "edited a.py"


def test_the_draft_shows_the_reason_but_git_never_holds_it(repo):
    reason = "We chose a pairing heap because decrease-key dominates."
    Chat(repo).turn("Which queue suits Dijkstra?", reply=f"Let me look. {reason}").turn("Do it", {"h.py": code("h")})
    repo.commit("Add a heap")
    assert reason in repo.jolli("view", "--commit", "1").stdout
    repo.wait()
    assert "decrease-key" not in repo.git("cat-file", "--batch-all-objects", "--batch")
    eventually(lambda: files_with(repo, "Add a heap", repo.sandbox.home / "Documents"))
    assert not files_with(repo, "decrease-key", repo.sandbox.home / "Documents")


def test_one_session_is_divided_between_its_commits(repo):
    chat = Chat(repo).turn("Plan alpha").turn("Build alpha", {"a.py": code("a")})
    chat.turn("Plan beta").turn("Build beta", {"b.py": code("b")}).turn("Plan gamma")
    b, a = repo.commit("Add b", {"b.py": code("b")}), repo.commit("Add a", {"a.py": code("a")})
    assert [word for word in ("alpha", "beta", "gamma") if f"Plan {word}" in said(repo, a)] == ["alpha"]
    assert [word for word in ("alpha", "beta", "gamma") if f"Plan {word}" in said(repo, b)] == ["beta"]


def test_one_turn_serves_several_commits(repo):
    Chat(repo).turn("Think first").turn("Write both", {"a.py": code("a"), "b.py": code("b")})
    for name in "ab":
        repo.commit(f"Add {name}", {f"{name}.py": code(name)})
        assert "Think first" in said(repo) and "Write both" in said(repo)


def test_two_sessions_in_one_file_are_told_apart_by_content(repo):
    repo.commit("Base", {"f.py": code("base")})
    top = Chat(repo).turn("Top", {"f.py": code("top") + code("base")})
    bottom = Chat(repo).turn("Bottom", {"f.py": code("top") + code("base") + code("bottom")})
    assert sessions(repo.memory(repo.commit("Only the bottom", {"f.py": code("base") + code("bottom")}))) == {bottom.id}
    whole = {"f.py": code("top") + code("base") + code("bottom")}
    assert sessions(repo.memory(repo.commit("Now the top", whole))) == {top.id}


def test_a_hand_edit_does_not_inherit_the_files_earlier_conversation(repo):
    Chat(repo).turn("Write a.py", {"a.py": code("a")})
    repo.commit("Add a")
    assert sessions(repo.memory(repo.commit("By hand", {"a.py": code("a") + "extra = 1\n"}))) == set()


def test_edits_that_were_thrown_away_are_not_attached(repo):
    Chat(repo).turn("Try this", {"README.md": code("tried")})
    repo.git("checkout", "README.md")
    assert sessions(repo.memory(repo.commit("By hand", {"README.md": "# Project\nHandwritten text\n"}))) == set()


def test_a_dead_end_and_a_formatter_do_not_break_the_story(repo):
    chat = Chat(repo).turn("Use a list", {"q.py": code("listy")})
    chat.turn("Too slow, use a deque", {"q.py": "def push(x):\n    queue.append( 'x' )\n    count += 1\n"})
    repo.commit("Add a queue", {"q.py": 'def push(x):\n\tqueue.append("x")\n\tcount += 1\n'})
    assert "Use a list" in said(repo) and "use a deque" in said(repo)


def test_a_hand_edit_gets_the_turns_that_name_its_file_or_symbols(repo):
    file = Chat(repo).turn("How should limits.py count?", reply="By tokens, because bursts are fine.")
    symbol = Chat(repo).turn("Is `refill_bucket` safe?")
    Chat(repo).turn("How do I bake bread?")
    memory = repo.memory(repo.commit("Limit", {"src/limits.py": "def refill_bucket():\n    return 1\n"}))
    assert sessions(memory) == {file.id, symbol.id}


def test_the_turn_that_commits_is_attached_with_its_closing_reply_and_without_earlier_talk(repo):
    repo.write({"x.txt": "by hand\n"})
    chat = Chat(repo).turn("Tell me about penguins").ask("Commit my work").shell("git add -A && git commit -qm Work")
    assert sessions(repo.memory()) == {chat.id}
    chat.say("Committed. I kept it as one commit because the parts belong together.")
    eventually(lambda: "belong together" in repo.jolli("view", "--commit", "1").stdout)
    assert "penguins" not in said(repo)


def test_the_model_waits_for_the_closing_reply_and_is_asked_once(model, repo):
    chat = Chat(repo).ask("Write and commit").write("a.py", code("a")).shell("git add -A && git commit -m Add")
    assert repo.json("view", "--commit", "1", "--format", "json")["writtenBy"] == "draft"
    chat.say("The closing words.")
    eventually(lambda: model.requests)
    assert repo.memory()["writtenBy"] == "model"
    assert ["The closing words." in prompt for prompt in model.prompts] == [True]


def test_every_saved_turn_belongs_to_a_revision_so_that_forget_finds_it(repo):
    chat = Chat(repo).ask("Write and commit").write("a.py", code("a"))
    chat.shell("git add -A && git commit -m Add && jolli queue-status --wait").say("The closing words.")
    eventually(lambda: "The closing words." in said(repo))
    assert "1 file changed" in said(repo)
    repo.jolli("forget", "HEAD", "--yes")
    assert list((repo.root / ".git/jolli/turns").glob("*/*")) == []


def test_several_commits_in_one_turn_each_get_the_request_and_their_own_part(repo):
    chat = Chat(repo).ask("Do both jobs")
    for name in ("alpha", "beta"):
        chat.say(f"Starting on {name}.", final=False).write(f"{name}.py", code(name))
        chat.shell(f"git add -A && git commit -m 'Add {name}'")
    chat.say("All finished.")
    first, second = said(repo, "HEAD~"), said(repo)
    assert "Do both jobs" in first and "Starting on alpha" in first and "beta" not in first
    assert "Do both jobs" in second and "Starting on beta" in second and "alpha" not in second
    assert "All finished." in second


def test_a_commit_without_hooks_or_session_id_finds_the_turn_that_ran_it(repo):
    repo.write({"x.txt": "by hand\n"})
    command = "git add -A && git -c core.hooksPath=/dev/null commit -qm 'Keep my notes'"
    chat = Chat(repo).ask("Commit").shell(command, env={}).say("Done.")
    assert sessions(repo.memory()) == {chat.id}


def test_a_sub_agent_comes_with_the_turn_that_started_it(repo):
    chat = Chat(repo).turn("Unrelated", {"other.py": code("other")}).ask("Delegate the parser")
    helper = Chat(repo, parent=chat).turn("Write the parser", {"p.py": code("p")})
    reader = Chat(repo, parent=chat).turn("Read the grammar")
    chat.say("It is written.")
    assert sessions(repo.memory(repo.commit("Parser", {"p.py": code("p")}))) == {chat.id, helper.id, reader.id}
    assert "Unrelated" not in said(repo)


def test_a_fork_does_not_double_the_turns_that_it_repeats(repo):
    chat, fork = Chat(repo).turn("Write a", {"a.py": code("a")}), Chat(repo)
    shutil.copy(chat.path, fork.path)
    fork.turn("Write b", {"b.py": code("b")})
    repo.commit("Both")
    assert said(repo).count("Write a.py") == 1 and "Write b" in said(repo)


def test_agents_started_above_below_and_in_another_work_tree(sandbox, repo):
    other = sandbox.repo("other").enable()
    repo.git("worktree", "add", "-q", "-b", "side", "../side")
    side = Repository(sandbox, sandbox.folder / "side")
    (repo.root / "src").mkdir()
    above = Chat(repo, cwd=sandbox.folder).turn("Here", {"a.py": code("a")})
    above.repo = other
    above.turn("There", {"a.py": code("a")})
    below = Chat(repo, cwd=repo.root / "src").turn("Below", {"src/b.py": code("b")})
    across = Chat(side, cwd=repo.root).turn("Across", {"a.py": code("a")})
    assert sessions(repo.memory(repo.commit("Main"))) == {above.id, below.id}
    assert sessions(side.memory(side.commit("Side"))) == {across.id}
    other.commit("Other")
    assert "There" in said(other) and "Here" not in said(other)


def test_a_moved_repository_keeps_its_waiting_turns(repo):
    chat = Chat(repo).turn("Write a", {"a.py": code("a")})
    repo.root = repo.root.rename(repo.root.with_name("moved"))
    assert sessions(repo.memory(repo.commit("Add a"))) == {chat.id}


def test_a_session_older_than_two_days_or_switched_off_is_not_read(sandbox, repo):
    old = Chat(repo)
    old.shift = -49 * 3600
    old.turn("Long ago", {"a.py": code("a")})
    os.utime(old.path, (old.path.stat().st_mtime + old.shift,) * 2)
    assert sessions(repo.memory(repo.commit("Add a"))) == set()
    sandbox.configure(claudeEnabled=False)
    Chat(repo).turn("Now", {"b.py": code("b")})
    assert sessions(repo.memory(repo.commit("Add b"))) == set()
