import mailbox
from pathlib import Path


def messages_from(sender: str) -> list[dict[str, str]]:
    """Find the mail that one sender wrote to me.

    Args:
        sender: Who wrote it: a name or an address.
    """
    messages = list(mailbox.mbox(Path(__file__).with_name("inbox.mbox")))
    return [
        {"from": message["From"], "subject": message["Subject"], "text": message.get_payload().strip()}
        for message in messages
        if sender.lower() in message["From"].lower()
    ]
