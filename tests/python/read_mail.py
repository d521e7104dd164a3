"""Prints what Python's email package finds in each file: a second opinion on sender, subject and text."""

import json
import sys
from email import message_from_binary_file, policy
from email.utils import getaddresses


def read(path):
    with open(path, "rb") as file:
        message = message_from_binary_file(file, policy=policy.default)
    senders = getaddresses([value for name, value in message.raw_items() if name.lower() == "from"])
    body = message.get_body(["plain", "html"])
    try:
        text = body.get_content() if body and body.get_content_maintype() == "text" else ""
    except LookupError:
        text = ""
    found = {
        "from": [address for _, address in senders if "@" in address],
        "subject": str(message["subject"] or ""),
        "text": text,
        "isHtml": bool(body) and body.get_content_subtype() == "html",
    }
    return json.loads(json.dumps(found, ensure_ascii=False).encode("utf-8", "surrogateescape").decode("utf-8", "replace"))


print(json.dumps([read(path) for path in sys.argv[1:]]))
