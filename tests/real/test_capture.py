from support.agent_rig import Shell, Write
from support.chat import said
from support.sandbox import eventually


def test_an_agent_edits_and_commits_and_the_memory_holds_its_conversation(agent, repo):
    repo.enable()
    reason = "We chose a pairing heap because decrease-key dominates."
    steps = (
        Write("heap.py", "def push(item):\n    heap.append(item)\n", reason),
        Shell("git add -A && git commit -m Heap"),
    )
    agent.run(repo, "Add a priority queue", *steps, reply="The heap is committed.")
    head = repo.git("rev-parse", "HEAD")
    eventually(lambda: repo.workspace().index.get(head))  # with no command of ours
    eventually(lambda: "The heap is committed." in said(repo))
    memory = repo.memory()
    assert (memory["commitMessage"], memory["agents"]) == ("Heap", [agent.name])
    assert memory["conversations"][0]["turns"][0]["why"] == "edited heap.py, and made the commit"
    assert "Add a priority queue" in said(repo) and reason in repo.jolli("view", "--commit", "1").stdout
    assert repo.git("status", "--porcelain") == ""
