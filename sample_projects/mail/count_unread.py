import mailbox
from pathlib import Path


def count_unread() -> int:
    """Count how many messages are still unread."""
    messages = list(mailbox.mbox(Path(__file__).with_name("inbox.mbox")))
    return sum("R" not in message.get_flags() for message in messages)
