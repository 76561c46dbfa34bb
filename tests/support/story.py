"""A made-up piece of work, and what the stand-in model answers about it."""

from support.model import schema_of

RETRY = """import random
import time

ATTEMPTS = 6
LONGEST_PAUSE = 8


def deliver(send, event):
    for attempt in range(ATTEMPTS):
        if send(event):
            return True
        time.sleep(random.uniform(0, min(LONGEST_PAUSE, 2**attempt)))
    return False
"""
REQUEST = "Webhooks are lost whenever a customer's endpoint restarts. Add retries."
REASON = "Cap the pause at 8 seconds, because the gateway drops the session at 10."
SUBJECT = "Retry webhook deliveries with backoff"
TITLE = "Failed webhooks are retried with jittered backoff"
RECAP = (
    "A webhook that fails is now tried up to six times before it is given up. "
    "Until now, every restart of a customer's endpoint lost the events that were sent during it."
)
TOPIC = {
    "title": TITLE,
    "trigger": "Events were lost whenever a customer's endpoint restarted, as each was sent only once.",
    "built": "`deliver` tries `ATTEMPTS` times, and sleeps for a random time up to a doubling limit.",
    "decisions": [
        {"choice": "Full jitter", "reason": "Fixed pauses made every sender return at once.", "rejected": []},
        {"choice": "Pauses stop at 8 seconds", "reason": "The gateway hangs up at 10.", "rejected": []},
    ],
    "ruled_out": ["A Redis queue: one more service to run, for a few events a minute."],
    "follow_ups": ["Keep the events that fail all six times."],
    "files": ["webhooks/retry.py"],
    "quotes": [REASON],
    "category": "feature",
    "importance": "major",
}


def reply(request):
    wanted = schema_of(request)["properties"]
    if "subject" in wanted:
        return {"subject": SUBJECT, "body": ""}
    if "recap" in wanted and "LONGEST_PAUSE" in str(request["messages"]):
        return {"recap": RECAP, "topics": [TOPIC], "ticket": ""}
    return None
