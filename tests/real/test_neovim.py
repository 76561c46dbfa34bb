"""Neovim, set up as docs/editors.md says, shows reasons with no plugin."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.memories import remember, topic

NVIM = shutil.which("nvim")
STEPS = """
vim.cmd.edit("retry.py")
assert(vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end))
local client = vim.lsp.get_clients()[1]
vim.api.nvim_buf_set_lines(0, 0, 0, true, { "import os" })
local function ask(method, line)
  local params = { textDocument = vim.lsp.util.make_text_document_params(), position = { line = line, character = 0 } }
  return client:request_sync(method, params, 60000, vim.api.nvim_get_current_buf()).result or false
end
local hover = "textDocument/hover"
io.write(vim.json.encode({ ask(hover, 0), ask(hover, 1), ask("textDocument/codeLens", 0) }))
"""


@pytest.mark.skipif(not NVIM, reason="nvim is not on PATH")
def test_hover_and_lenses_in_an_unsaved_buffer(repo):
    repo.commit("Retry", {"retry.py": "ATTEMPTS = 6\n"})
    remember(repo, "HEAD", topic("Backoff", "Six, not ten."))
    setup = re.search("```lua(.*?)```", (Path(__file__).parents[2] / "docs/editors.md").read_text(), re.DOTALL)[1]
    script = repo.sandbox.folder / "steps.lua"
    script.write_text(setup + STEPS)
    typed, hover, (lens,) = json.loads(repo.run(NVIM, "--clean", "--headless", "-l", script).stdout)
    assert typed is False and "Six, not ten." in hover["contents"]["value"]
    assert (lens["range"]["start"]["line"], lens["command"]["title"]) == (1, "Why: Backoff")
