"""The files that a shell command plainly writes, read from its text alone."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

BASH = Language(tree_sitter_bash.language())
_LONGEST_COMMAND = 1_000_000
_WRAPPERS = ("sudo", "env", "command", "time", "nohup", "exec")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
_LITERAL = ("word", "number", "raw_string", "string", "string_content", "concatenation")
_BRANCHES = ("if_statement", "case_statement")
# These end at once, and seldom fail.
_QUICK = re.compile(
    r"(cd|chmod|cp|echo|export|ln|mkdir|(git +)?(mv|rm)|printf|g?sed|set|tee|touch|true)(\s|$)"
)
_KEEPS_EXISTING = re.compile(r"-[a-zA-Z]*[niu][a-zA-Z]*|--(no-clobber|interactive|update.*)")
_GLOB = re.compile(r"[*?\[]")

Action = Literal["write", "append", "change", "remove", "touch", "chmod", "move", "copy"]
# Whether a step runs: always, at least when the whole command succeeds, or only perhaps.
Runs = Literal["surely", "on success", "perhaps"]


@dataclass(frozen=True)
class Write:
    action: Action
    # Absolute. It can be a folder, or a pattern if `is_glob`.
    path: str
    is_glob: bool = False
    # What is written or appended, if the command spells it out.
    text: str | None = None
    # Where a move or a copy goes.
    destination: str = ""
    # True when the file can pass through any number of versions, as with a program's output.
    is_streamed: bool = False
    runs: Runs = "surely"


@dataclass(frozen=True)
class _Word:
    # None when the shell would work it out.
    text: str | None
    is_glob: bool = False


def command_writes(command: str, folder: str) -> list[Write]:
    """In order. `folder` is where the command starts."""
    source = command.encode(errors="replace")
    if len(source) > _LONGEST_COMMAND or (root := Parser(BASH).parse(source).root_node).has_error:
        return []
    try:
        writes = list(_Reader(source, folder).read(root))
        # A stream may have ended long before another slow step does.
        is_alone = _slow_steps(root) <= 1
    except RecursionError:
        return []
    return [replace(write, is_streamed=write.is_streamed and is_alone) for write in writes]


def _slow_steps(node: Node) -> int:
    if node.type == "command":
        return int(not _QUICK.match((node.text or b"").decode()))
    steps = sum(map(_slow_steps, node.named_children)) + (node.type == "test_command")
    return min(steps, 1) if node.type in ("pipeline", *_LOOPS) else steps


def _continues(node: Node) -> bool:
    """Whether what follows it fails when it does."""
    after = node.next_sibling
    return bool(after and (after.type in ("&&", "comment") or after.type.endswith("redirect")))


def _runs(node: Node) -> Runs:
    runs: Runs = "surely"
    while parent := node.parent:
        before = node.prev_sibling
        if parent.type in _BRANCHES or (before and before.type == "||"):
            return "perhaps"
        if before and before.type == "&&" and _slow_steps(parent.named_children[0]):
            runs = "on success"
        # The whole command's status says nothing of a list that something else follows.
        elif runs == "on success" and node.next_named_sibling and not _continues(node):
            return "perhaps"
        node = parent
    return runs


@dataclass
class _Reader:
    source: bytes
    # Empty after a `cd` to somewhere unknown.
    folder: str
    in_loop: bool = False

    def read(self, node: Node) -> Iterator[Write]:
        if node.type == "command":
            for write in self._command(self._words(node)):
                yield replace(write, runs=_runs(node)) if write.runs == "surely" else write
        elif node.type == "redirected_statement":
            yield from self._redirected(node)
        elif node.type != "function_definition":
            is_loop = node.type in _LOOPS
            is_apart = is_loop or node.type in ("subshell", "command_substitution")
            reader = _Reader(self.source, self.folder, self.in_loop or is_loop) if is_apart else self
            for child in node.named_children:
                yield from reader.read(child)

    def _redirected(self, node: Node) -> Iterator[Write]:
        redirects = node.children_by_field_name("redirect")
        heredoc = next((one for one in redirects if one.type == "heredoc_redirect"), None)
        redirects += heredoc.children_by_field_name("redirect") if heredoc else []
        folder, body = self.folder, node.child_by_field_name("body")
        if body:
            yield from self.read(body)
        # The grammar hangs the redirect of a list's last command on the whole list.
        while body and body.type in ("list", "pipeline"):
            folder, body = self.folder, body.named_children[-1]
        text, is_brief = self._output(body, heredoc), self._is_brief(body, heredoc)
        for redirect in redirects:
            for write in _Reader(self.source, folder, self.in_loop)._redirect(redirect, text):
                yield replace(write, is_streamed=self.in_loop or not is_brief, runs=_runs(body or node))
        for rest in heredoc.named_children if heredoc else ():
            yield from self.read(rest)

    def _redirect(self, redirect: Node, text: str | None) -> Iterator[Write]:
        operator = next((child.type for child in redirect.children if not child.is_named), "")
        targets = redirect.children_by_field_name("destination")
        if operator in (">", ">|", "&>", ">>", "&>>") and targets:
            is_plain = len(targets) == 1 and not redirect.child_by_field_name("descriptor")
            action: Action = "append" if operator.endswith(">>") else "write"
            is_known = is_plain and not self.in_loop
            yield from self._each(action, [self._word(targets[0])], text if is_known else None)

    def _is_brief(self, command: Node | None, heredoc: Node | None) -> bool:
        words = [word.text for word in self._words(command)] if command and command.type == "command" else []
        return words[:1] in (["echo"], ["printf"]) or (words == ["cat"] and heredoc is not None)

    def _output(self, command: Node | None, heredoc: Node | None) -> str | None:
        if not command or command.type != "command":
            return None
        words = self._words(command)
        texts = [word.text for word in words if word.text is not None and not word.is_glob]
        match texts if len(texts) == len(words) else []:
            case ["echo", *said] if not re.search(r"^-|\\", " ".join(said)):
                return " ".join(said) + "\n"
            case ["printf", said] if not re.search(r"^-|%|\\[^n]", said):
                return said.replace("\\n", "\n")
            case ["cat"] if heredoc:
                return self._heredoc_text(heredoc)
        return None

    def _heredoc_text(self, heredoc: Node) -> str | None:
        parts = {child.type: child for child in heredoc.children}
        if not {"<<", "heredoc_start", "heredoc_body", "heredoc_end"} <= parts.keys():
            return None
        # The grammar leaves the blanks at its start out of the body.
        line_end = len(self.source[: parts["heredoc_body"].start_byte].rstrip())
        text = self.source[line_end : parts["heredoc_end"].start_byte].decode().partition("\n")[2]
        is_quoted = re.search(r"['\"\\]", self._text(parts["heredoc_start"]))
        return text if is_quoted or not re.search(r"[$`\\]", text) else None

    def _command(self, words: list[_Word]) -> Iterator[Write]:
        while words and (words[0].text in _WRAPPERS or re.match(r"\w+=", words[0].text or "")):
            words = words[1:]
        if [word.text for word in words[:2]] in (["git", "mv"], ["git", "rm"]):
            words = words[1:]
        if not words:
            return
        options, operands = _split_options(words[1:])
        match posixpath.basename(words[0].text or ""):
            case "cd" | "pushd" | "popd":
                self.folder = self._path(operands[0]) if operands else ""
            case "rm" | "unlink" if "--cached" not in options:
                yield from self._each("remove", operands)
            case "touch":
                yield from self._each("touch", operands)
            case "chmod":
                yield from self._each("chmod", operands)
            case "tee":
                for write in self._each("append" if {"-a", "--append"} & options else "write", operands):
                    yield replace(write, is_streamed=True)
            case "sed" | "gsed" | "perl" if any(re.match(r"-[a-zE0]*i|--in-place", one) for one in options):
                # The first is the script.
                yield from self._each("change", operands[1:])
            case "truncate":
                yield from self._each("change", operands)
            case "ln" if operands[1:]:
                yield from self._each("write", operands[-1:])
            case "mv" | "cp" as program if operands[1:] and "-t" not in options:
                for write in self._transfers("move" if program == "mv" else "copy", operands):
                    yield (
                        replace(write, runs="perhaps")
                        if any(map(_KEEPS_EXISTING.fullmatch, options))
                        else write
                    )
            case "sh" | "bash" | "zsh" if {"-c", "-lc"} & options and operands:
                yield from command_writes(operands[0].text or "", self.folder)

    def _transfers(self, action: Action, operands: list[_Word]) -> Iterator[Write]:
        if destination := self._path(operands[-1]):
            for word in operands[:-1]:
                if path := self._path(word):
                    yield Write(action, path, word.is_glob, destination=destination)

    def _each(self, action: Action, words: list[_Word], text: str | None = None) -> Iterator[Write]:
        for word in words:
            if path := self._path(word):
                yield Write(action, path, word.is_glob, text)

    def _path(self, word: _Word) -> str:
        path = posixpath.join(self.folder, word.text) if word.text else ""
        return posixpath.normpath(path) if path.startswith("/") else ""

    def _words(self, command: Node) -> list[_Word]:
        name = command.child_by_field_name("name")
        nodes = (*(name.named_children if name else ()), *command.children_by_field_name("argument"))
        return list(map(self._word, nodes))

    def _word(self, node: Node) -> _Word:
        parts = node.named_children if node.type == "concatenation" else [node]
        unquoted = "".join(self._text(part) for part in parts if part.type == "word")
        if not _is_literal(node) or re.search(r"^~|\{", unquoted):
            return _Word(None)
        try:
            return _Word("".join(shlex.split(self._text(node))), bool(_GLOB.search(unquoted)))
        except ValueError:
            return _Word(None)

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode()


def _is_literal(node: Node) -> bool:
    return node.type in _LITERAL and all(map(_is_literal, node.named_children))


def _split_options(words: list[_Word]) -> tuple[set[str], list[_Word]]:
    options: set[str] = set()
    operands = []
    for word in words:
        if word.text and word.text.startswith("-") and "--" not in options:
            options.add(word.text)
        else:
            operands.append(word)
    return options, operands
