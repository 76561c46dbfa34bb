"""From a commit to its memory: reconcile, attribute, redact, summarise, store."""
