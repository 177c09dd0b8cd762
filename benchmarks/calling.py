"""How often a model picks the right tool: python benchmarks/calling.py [OPTIONS OF `xpshifu tools check`]

The toolbox is the mail sample, with list_subjects added. The 20 requests are model-written and model-labelled.
"""

import sys
import tempfile
from pathlib import Path

from xpshifu.cli import main
from xpshifu.task.create import create_task, sample_files
from xpshifu.toolbox.requests import Sample, with_request

LIST_SUBJECTS = 'def list_subjects() -> list[str]:\n    """List the subjects of all messages in my mailbox."""\n'
REQUESTS = {
    "Show me the most recent mail.": "latest_message()",
    "Who sent the last thing that I received?": "latest_message()",
    "Read out what just came in.": "latest_message()",
    "What does my latest email say?": "latest_message()",
    "When did the newest message arrive?": "latest_message()",
    "Give me all the subject lines.": "list_subjects()",
    "What are my emails about?": "list_subjects()",
    "List the titles of everything in my inbox.": "list_subjects()",
    "请列出我所有邮件的标题": "list_subjects()",
    "I want an overview of the topics in my mailbox.": "list_subjects()",
    "What did choir@example.com write?": 'messages_from("choir@example.com")',
    "Find mail sent by library@example.com": 'messages_from("library@example.com")',
    "Has Courier written to me?": 'messages_from("Courier")',
    "Show the messages from Billing.": 'messages_from("Billing")',
    "How many unread emails do I have?": "count_unread()",
    "Is there anything that I haven't opened yet?": "count_unread()",
    "Number of unread, please.": "count_unread()",
    "Good morning!": "none",
    "What is the capital of France?": "none",
    "Thanks, that is all.": "none",
}

with tempfile.TemporaryDirectory() as folder:
    requests = "".join(with_request("", Sample(ask, call)) for ask, call in REQUESTS.items())
    create_task(Path(folder), {**sample_files("mail"), "list_subjects.py": LIST_SUBJECTS, "requests.yaml": requests})
    main(["tools", "check", folder, *sys.argv[1:]])
