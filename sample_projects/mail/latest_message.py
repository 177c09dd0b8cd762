import mailbox
from pathlib import Path


def latest_message() -> dict[str, str]:
    """Get the newest message in my mailbox, with its sender, date, subject and text."""
    messages = list(mailbox.mbox(Path(__file__).with_name("inbox.mbox")))
    message = messages[-1]
    return {
        "from": message["From"],
        "date": message["Date"],
        "subject": message["Subject"],
        "text": message.get_payload().strip(),
    }
