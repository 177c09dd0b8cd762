"""An attempt's body under the user's own header, and with their comments. For a class, that goes for each method."""

import re
from collections.abc import Collection

from tree_sitter import Node

from xpshifu.files.text import lines
from xpshifu.languages.comments import loss_note, with_comments
from xpshifu.languages.javascript.definitions import Definition, member_name, members_of
from xpshifu.languages.javascript.tree import Module, field, local_names, module_of, pieces_in, text_of, walk
from xpshifu.languages.language import Unusable, digest

Edit = tuple[int, int, str]


class Refit:
    """Gathers the edits to the target that put an offer's entry in the place of its own."""

    def __init__(self, target: Module, offer: Module, typed: bool, own: Collection[str]) -> None:
        self._target, self._offer, self._typed, self._own = target, offer, typed, own
        self.edits: list[Edit] = []
        self.wrote: list[str] = []
        self.notes: list[str] = []

    def function(self, old: Definition, new: Definition, *, is_free: bool) -> None:
        """The header `is_free` where nobody but us and the model has had a hand in it."""
        if new.is_class or text_of(old.node) == text_of(new.node):
            return
        stated = f"{old.name}{old.listed}"
        listed, renames = (new.listed, {}) if is_free else _conformed(old, new, stated)
        body = self._moved(new.body, old.node, renames)
        if new.body.type != "statement_block" and old.node.type != "arrow_function":
            indent = self._target.indent_at(old.node.start_byte)
            body = f"{{\n{indent}  return {body};\n{indent}}}"
        if digest(text_of(old.body)) in self._own or not _comments(old.body):
            self.wrote.append(digest(body))
        else:
            body = self._with_comments(body, old.body)
        self.edits.append((old.body.start_byte, old.body.end_byte, body))
        if listed != old.listed and old.parameters:
            self.edits.append((old.parameters.start_byte, old.parameters.end_byte, listed))
        for word in ("async", "*"):
            if new.has(word) and not old.has(word):
                keyword = next((each for each in old.node.children if each.type in ("function", "static")), None)
                if not (is_free or old.is_unwritten) or (word == "*" and old.node.type == "arrow_function"):
                    raise Unusable(f"the reply changes the signature from {stated}")
                follows = keyword and (word == "*" or keyword.type == "static")
                at = keyword.end_byte if keyword and follows else old.node.start_byte
                self.edits.append((at, at, word if word == "*" else " async" if follows else "async "))
        if old.node.type == "function_expression" and not field(old.node, "name") and not old.piece.binds:
            # It calls itself by a name that it does not have yet.
            calls = old.parameters and re.search(rf"(?<![\w$.]){re.escape(field(new.node, 'name') or '?')}\(", body)
            at = old.parameters.start_byte if old.parameters else 0
            self.edits += [(at, at, " " * (self._target.data[at - 1] != 32) + field(new.node, "name"))] * bool(calls)

    def members(self, old: Definition, new: Definition, method: str, *, is_free: bool) -> None:
        """With a `method`, only that may change, and only what it newly needs is added."""
        present = {_slot(each.node): each for each in pieces_in(old.body)}
        functions = {_slot(each.member.node): each for each in members_of(self._target, old) if each.member}
        offered = {_slot(each.member.node): each for each in members_of(self._offer, new) if each.member}
        wanted = reached(new, method) if method else {member_name(each) for each in pieces_in(new.body)}
        anchor = next(iter(present.values())).node if present else None
        added = []
        for member in (each for each in pieces_in(new.body) if member_name(each) in wanted):
            slot = _slot(member.node)
            if slot[0] == method and slot not in present and "set" not in slot:  # only `static` differs
                raise Unusable(f"the reply changes whether {method} is static")
            may_change = (
                not method or slot[0] == method or (slot in present and digest(present[slot].text) in self._own)
            )
            if slot not in present:
                added.append(self._moved(member.node, anchor, {}, "  ") + ";" * (slot not in offered))
            elif slot in functions and slot in offered and may_change and not offered[slot].is_unwritten:
                self.function(functions[slot], offered[slot], is_free=is_free)
        self.wrote += [digest(each.removesuffix(";")) for each in added]
        indent = self._target.indent_at(anchor.start_byte) if anchor else "  "
        end = len(self._target.data[: old.body.end_byte - 1].rstrip())
        text = "".join(f"\n\n{indent}{each}" for each in added)
        self.edits += [(end, end, text if present else f"{text[1:]}\n")] * bool(added)

    def _moved(self, node: Node, to: Node | None, renames: dict[str, str], indent: str = "") -> str:
        """The text of a node of the offer, indented as the line of one in the target is."""
        offer = self._offer
        was, now = offer.indent_at(node.start_byte), self._target.indent_at(to.start_byte) if to else indent
        edits: list[Edit] = []
        literal = [range(each.start_byte, each.end_byte) for each in walk(node) if each.type == "template_string"]
        for start in re.finditer(rf"\n{was}(?=[^\n])".encode(), offer.data[node.start_byte : node.end_byte]):
            if not any(node.start_byte + start.start() in each for each in literal):
                edits.append((node.start_byte + start.start(), node.start_byte + start.end(), f"\n{now}"))
        for each in walk(node) if renames else ():
            if each.type in ("identifier", "shorthand_property_identifier") and (name := renames.get(text_of(each))):
                edits.append(
                    (each.start_byte, each.end_byte, name if each.type == "identifier" else f"{text_of(each)}: {name}")
                )
        return offer.edited(edits, node)

    def _with_comments(self, body: str, old: Node) -> str:
        opening, *rest = lines(body)
        comments = {row - 1: comment for row, comment in _comments(old).items()}
        first = comments.pop(-1, "")  # on the line of the opening brace
        commented, lost = with_comments("".join(rest), "".join(lines(text_of(old))[1:]), comments)
        # A line that looked the same may have been inside a string.
        if self._tokens(opening + commented) != self._tokens(body):
            commented, lost = "".join(rest), len(comments)
        if first not in body:
            noted = f"{opening.rstrip()} {first}\n"
            fits = rest and self._tokens(noted + commented) == self._tokens(body)
            opening, lost = (noted, lost) if fits else (opening, lost + 1)
        self.notes += loss_note(lost)
        return opening + commented

    def _tokens(self, body: str) -> list[str]:
        root = module_of(f"async function* f() {body}", self._typed).root
        return [text_of(each) for each in walk(root) if not each.children and each.type != "comment"]


def reached(owner: Definition, method: str) -> set[str]:
    """The names of the members that a method works with."""
    members = pieces_in(owner.body)
    names, size = {method}, 0
    while size != len(names):
        size = len(names)
        texts = (each.text for each in members if member_name(each) in names)
        names |= {name for text in texts for name in re.findall(r"\.(#?[\w$]+)", text)}
    return names


def _slot(member: Node) -> tuple[str, ...]:
    """A setter or a static member may share its name with another."""
    words = (each.type for each in member.children if each.type in ("static", "set"))
    return field(member, "name") or field(member, "property"), *words


def _comments(body: Node) -> dict[int, str]:
    """By row from 0. A comment of several lines has an entry for each."""
    found = (each for each in walk(body) if each.type == "comment")
    first = body.start_point.row
    return {
        each.start_point.row - first + offset: row.strip()
        for each in found
        for offset, row in enumerate(text_of(each).split("\n"))
    }


def _conformed(old: Definition, new: Definition, stated: str) -> tuple[str, dict[str, str]]:
    """The parameters to use, and the names to change in the body so that it fits them."""
    given, needed = new.names, old.names
    changed = Unusable(f"the reply changes the signature from {stated}")
    is_bare = not re.search(r"[=:/]", old.listed)  # of the user's defaults, types and comments
    if given == needed[: len(given)]:  # JavaScript lets a function ignore its last parameters
        gains_a_default = given == needed and "=" in new.listed and is_bare
        return new.listed if gains_a_default else old.listed, {}
    if given[: len(needed)] == needed and new.listed.count("=") >= len(given) - len(needed):
        # Such as a `depth = 0` for recursion, which no caller notices.
        return new.listed if is_bare else _extended(old, new, changed), {}
    is_simple = not re.search(r"(^\(|,)\s*([\[{]|\.\.\.)", f"{old.listed}\n{new.listed}", re.MULTILINE)
    if is_bare and not is_simple and _count(old) == _count(new):
        return new.listed, {}
    if len(given) != len(needed) or not is_simple:
        raise changed
    renames = {} if set(given) == set(needed) else {a: b for a, b in zip(given, needed, strict=True) if a != b}
    inside = list(walk(new.body))
    taken = {text_of(each) for each in inside if each.type == "identifier"} | local_names(inside)
    if (set(renames.values()) - renames.keys()) & taken:
        raise changed
    return old.listed, renames


def _extended(old: Definition, new: Definition, changed: Unusable) -> str:
    """The old parameters as they are written, and then the new ones."""
    theirs, offered = (pieces_in(each.parameters) if each.parameters else () for each in (old, new))
    if not (old.parameters and theirs and offered[len(theirs) :]) or theirs[-1].text.startswith("..."):
        raise changed
    at, listed = theirs[-1].node.end_byte - old.parameters.start_byte, old.listed.encode()
    return listed[:at].decode() + "".join(f", {each.text}" for each in offered[len(theirs) :]) + listed[at:].decode()


def _count(function: Definition) -> int:
    listed = function.parameters
    return 1 if listed is None or listed.type == "identifier" else len(pieces_in(listed))
