"""Reply parsing on real replies: python benchmarks/replies.py REPLIES.jsonl.gz HumanEval.jsonl.gz

A row of REPLIES is one method on one HumanEval task: {method, task, base, calls: [{text, finish}]}, where `base` says
whether the code that the method itself took from its last reply passed the hidden tests. Wherever it did, the code
that xpshifu takes from that reply must pass them too. They run in xpshifu's own sandbox.
"""

import asyncio
import gzip
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from xpshifu.languages import read_task
from xpshifu.languages.language import Unusable
from xpshifu.languages.reply import attempt_from
from xpshifu.runners.runner import Runner
from xpshifu.task.folder import TaskFolder

HARNESS = read_task({"xpshifu.yaml": "target: a.py\nentry: run_tests\ntimeout: 5\n", "cases.yaml": "- output: true\n"})


async def main(replies, problems, folder):
    runner, counts = Runner(folder.root), Counter()
    for row in replies:
        problem = problems[row["task"]]
        entry, start = problem["entry_point"], problem["prompt"]
        task = read_task({"xpshifu.yaml": f"target: a.py\nentry: {entry}\n", "a.py": start})
        code = None
        for call in row["calls"][1::2] if row["method"] == "team" else row["calls"]:  # a team's others are prose
            try:
                code = attempt_from(call["text"], task, start).code
                counts["replies that gave code"] += 1
            except Unusable as unusable:
                counts[f"no attempt: {re.split(r':| named | of ', str(unusable))[0]} (finish: {call['finish']})"] += 1
        if row["base"]:
            tests = f"{code}\n{problem['test']}\ndef run_tests():\n    check({entry})\n    return True\n"
            (verdict,) = (await runner.verdicts(folder, HARNESS, tests)).values()
            counts[f"right answers that {'stay right' if verdict.passed else 'were LOST: ' + row['task']}"] += 1
    runner.close()
    for what, number in counts.most_common():
        print(f"{number:4} {what}")


with gzip.open(sys.argv[1]) as replies, gzip.open(sys.argv[2]) as problems, tempfile.TemporaryDirectory() as scratch:
    by_id = {problem["task_id"]: problem for problem in map(json.loads, problems)}
    asyncio.run(main(map(json.loads, replies), by_id, TaskFolder(Path(scratch))))
