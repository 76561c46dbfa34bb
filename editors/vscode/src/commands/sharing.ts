// The team's git remote, one person's devices, and Spaces.

import { commands, Uri, window } from "vscode";
import { type BankSyncParams, Code, type Conflict } from "../protocol.generated";
import type { Jolli } from "../server";
import { browse, confirm, hasCode, inert, prompt, tell, warn } from "../ui";

export async function sync(jolli: Jolli): Promise<void> {
  let result = await jolli.work("Syncing", "jolli/sync", {});
  if (result.state === "unconfirmed") {
    if (!(await confirm(result.message, [result.disclosure], "Publish"))) return;
    result = await jolli.work("Syncing", "jolli/sync", { yes: true });
  }
  tell(result.message);
}

export async function syncBank(jolli: Jolli): Promise<void> {
  const known = await jolli.call("jolli/syncMemoryBank", { status: true });
  const remote = known.remote ? "" : await prompt("The URL of a private git repository");
  if (remote === undefined) return;
  const run = (params: BankSyncParams) => jolli.work("Syncing the Memory Bank", "jolli/syncMemoryBank", params);
  let result = await run({ remote });
  for (;;) {
    const [conflict] = result.conflicts;
    if (result.unconfirmed) {
      if (!(await confirm(result.message, result.uploads, "Upload"))) return;
      result = await run({ remote, yes: true });
    } else {
      const how = result.state === "conflicts" && conflict && (await settle(conflict));
      if (!how) return (result.state === "synced" ? tell : warn)(result.message);
      result = await run({ resolve: { [conflict.path]: how } });
    }
  }
}

async function settle({ path, mine, theirs }: Conflict) {
  await commands.executeCommand("vscode.diff", Uri.file(theirs), Uri.file(mine), `${path} (theirs ↔ mine)`);
  const choices = [
    { title: "Keep Mine", how: "mine" },
    { title: "Take Theirs", how: "theirs" },
    { title: "Combine with the Model", how: "model" },
  ] as const;
  // A list would cover the diff, and only an error stays until it is answered.
  const question = inert(`${path} changed on two devices.`);
  return (await window.showErrorMessage<(typeof choices)[number]>(question, ...choices))?.how;
}

/** One memory, or with no `commit` the branch's. Whoever is not signed in is only signed in: that is what the button said. */
export async function share(jolli: Jolli, commit?: string): Promise<void> {
  if (!(await jolli.call("jolli/authStatus", {})).signedIn) return signIn(jolli);
  let result = await jolli.work("Sharing", "jolli/push", { commit });
  if (result.type === "binding_required") {
    const spaces = result.spaces.filter((one) => one.canContribute).map(({ name, slug }) => ({ label: name, slug }));
    if (!spaces.length) return warn(result.message);
    const chosen = await window.showQuickPick(spaces, { title: "Share this repository's memories in which Space?" });
    if (!chosen) return;
    result = await jolli.work("Sharing", "jolli/push", { commit, space: chosen.slug });
  }
  const url = result.memories[0]?.url;
  tell(result.message, url ? { Open: () => browse(url) } : {});
}

export async function signIn(jolli: Jolli): Promise<void> {
  const begun = await jolli.call("jolli/signIn", {}).catch(async (error) => {
    if (!hasCode(error, Code.BadInput)) throw error;
    const url = await prompt("The Space server's address");
    return url ? jolli.call("jolli/signIn", { url }) : undefined;
  });
  if (!begun) return;
  browse(begun.url);
  tell((await jolli.work("Waiting for the browser", "jolli/awaitSignIn", { id: begun.id })).message);
}

export async function signInWithKey(jolli: Jolli): Promise<void> {
  const key = await prompt("A key from your Space server", true);
  if (key) tell((await jolli.work("Signing in", "jolli/saveKey", { key })).message);
}

export async function signOut(jolli: Jolli): Promise<void> {
  tell((await jolli.work("Signing out", "jolli/signOut", {})).message);
}
