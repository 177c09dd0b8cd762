"""`xpshifu replay`: play a session back, or write it up."""

import sys
from argparse import Namespace
from pathlib import Path

import msgspec

from xpshifu.cli import output
from xpshifu.files.problem import Problem
from xpshifu.session.logs import CHATS, latest_log
from xpshifu.session.replay import Player
from xpshifu.state.wording import round_result, round_title


def main(options: Namespace) -> int:
    path = Path(options.path)
    if path.is_dir():
        path = latest_log(path) or path
        if path.is_dir():
            raise Problem("this folder has no session yet", options.path)
    if path.resolve().parent.name == CHATS:
        return _chat(path, options)
    player = Player(path)
    if not (options.report or options.json) and sys.stdin.isatty() and sys.stdout.isatty():
        from xpshifu.cli.app import launch

        return launch(options, player=player)
    state = player.final
    if player.warning:
        output.say(f"xpshifu: {player.warning}", "warning", file=sys.stderr)
    if options.report:
        from xpshifu.reports import write_report

        write_report(state, Path(options.report), player.warning, player.path)
    if options.json:
        rounds = [{"number": each.number, "outcome": each.outcome, "reason": each.reason} for each in state.rounds]
        output.print_json(
            {"status": "done", "report": options.report, "damaged_line": player.damaged_line, "rounds": rounds}
        )
    elif options.report:
        output.say(f"wrote {options.report}")
    else:
        for each in state.rounds:
            result, tone = round_result(each)
            output.say(f"{round_title(each)}: {result}", tone)
        output.say(f"{state.name}: {state.status.upper()} at the end of the log")
    return 0


def _chat(path: Path, options: Namespace) -> int:
    from xpshifu.steps.tools.transcript import lines_of, read_transcript

    if options.report:
        raise Problem("a chat has no report. Leave out --report to print it", str(path))
    entries = read_transcript(path)
    if options.json:
        output.print_json({"status": "done", "entries": msgspec.to_builtins(entries)})
    for line in () if options.json else (line for entry in entries for line in lines_of(entry)):
        output.say(*line)
    return 0
