"""Prompt templates: the package's own, or a task's overrides of them by file name."""

import re
from collections.abc import Mapping
from functools import cache

from xpshifu.files.problem import Problem, unknown
from xpshifu.task.task import PROMPTS, Files
from xpshifu.user.places import PACKAGE

PURPOSES = {
    "system": "goes with every request",
    "complete": "the first try: a signature and docstring to complete",
    "terse": "a fresh sample, asked for in prose",
    "repair": "the current code, and the cases that it fails",
    "regression": "the same, when a case that passed is broken",
    "whole": "a whole file, for a task that has a check and no entry",
    "refactor": "green code, to be made simpler",
    "draft": "asks for cases",
    "inputs": "asks for inputs to probe with",
    "team": "goes with every request of a team",
    "turn": "the blackboard, as each role of a team reads it",
}
DRAFT_SLOTS = ("language", "fence", "entry", "signature", "spec", "code", "examples", "feature", "count", "hint")
_SLOT = re.compile(r"\{\{\s*(\w+)\s*\}\}")


@cache
def built_in() -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted((PACKAGE / PROMPTS).glob("*.md"))}


def template_path(name: str) -> str:
    return f"{PROMPTS}/{name}.md"


def template(files: Files, name: str) -> str:
    for path in files:
        stem = path.removeprefix(f"{PROMPTS}/").removesuffix(".md")
        if path == template_path(stem) and stem not in built_in() and stem.lower() != "readme":
            raise Problem(unknown("prompt", stem, built_in()), path)
    return files.get(template_path(name), built_in()[name])


def fill(source: str, values: Mapping[str, str], name: str) -> str:
    """Put each value in its `{{slot}}`. A paragraph whose slots are all empty is left out."""
    for slot in _SLOT.finditer(source):
        if slot[1] not in values:
            line = source.count("\n", 0, slot.start()) + 1
            raise Problem(unknown("slot", slot[1], values), template_path(name), line)
    paragraphs = [
        _SLOT.sub(lambda slot: values[slot[1]], paragraph)
        for paragraph in source.strip().split("\n\n")
        if not (slots := _SLOT.findall(paragraph)) or any(values[slot] for slot in slots)
    ]
    return "\n\n".join(paragraphs)
