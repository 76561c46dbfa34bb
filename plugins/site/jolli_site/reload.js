// Added to each page by `jolli dev`: reloads it once the server has another version.
(async (version) => {
  for (;;) {
    await new Promise((done) => setTimeout(done, 70));
    if (document.hidden) continue;
    const reply = await fetch(location.pathname, { method: "HEAD" }).catch(() => null);
    if (reply && reply.headers.get("X-Version") !== version) return location.reload();
    if (!reply) await new Promise((done) => setTimeout(done, 2000));
  }
})(document.currentScript.dataset.version);
