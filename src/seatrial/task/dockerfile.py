"""Reading a Dockerfile into instructions and stages, and its words as Docker expands them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

_HEREDOC = r"""(?<!<)<<(-?)(["']?)([A-Za-z_][\w.-]*)\2"""
# Escapes, quotes and arithmetic match too, so that a << inside them opens nothing.
_HEREDOC_OR_QUOTED = re.compile(_HEREDOC + r"""|\\.|"(?:\\.|[^"\\])*"|'[^']*'|\$\(\(.*?\)\)""")
_FLAG = re.compile(r"--([\w-]+)(?:=(\S*))?(?:\s+|$)")
# What is inside braces, which may nest eight deep.
_BRACED = r"(?:[^{}]|\{" * 8 + r"[^{}]*" + r"\})*" * 8
_OPERATOR = r":?[-+?]|##?|%%?|//?"
_VARIABLE = rf"\$(?:(?P<bare>\w+)|\{{(?P<name>\w+)(?:(?P<op>{_OPERATOR})(?P<word>{_BRACED}))?\}})"
_PIECE = re.compile(
    rf"""\\(?P<escaped>.)|'(?P<single>[^']*)'|"(?P<double>(?:\\.|[^"\\])*)"|{_VARIABLE}"""
    r"|(?P<other>[\w./=-]+|.)",
    re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(rf"""\\(?P<escaped>[\\"$])|{_VARIABLE}""")


@dataclass(frozen=True)
class Heredoc:
    name: str
    body: str
    expands: bool
    source: str
    """The body and the closing line, as written."""

    def text(self, variables: Mapping[str, str]) -> str:
        """The body as COPY writes it."""
        return expand_quoted(self.body, variables) if self.expands else self.body


@dataclass(frozen=True)
class Instruction:
    keyword: str
    """In upper case."""
    text: str
    """The arguments, on one line and without the flags."""
    line: int
    flags: Mapping[str, str] = field(default_factory=dict)
    heredocs: tuple[Heredoc, ...] = ()
    mounts: tuple[Mapping[str, str], ...] = ()
    """The options of each ``--mount``."""
    stands_for: str | None = None
    """The author's instruction, if this one was made to do its work."""
    read_only: tuple[str, ...] = ()
    """The paths that stand in for that instruction's read-only mounts."""

    @property
    def origins(self) -> list[str]:
        """The stages and images that it takes files from."""
        return [table["from"] for table in (self.flags, *self.mounts) if table.get("from")]

    @property
    def exec_form(self) -> list[str] | None:
        """The arguments, if they are written as a JSON list."""
        try:
            value = json.loads(self.text)
        except ValueError:
            return None
        is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return value if is_list else None

    def paths(self, variables: Mapping[str, str]) -> list[str]:
        """The sources of a COPY or an ADD, and then its destination."""
        listed = [expand_quoted(word, variables) for word in self.exec_form or []]
        return listed or words(self.text, variables) or [""]

    def __str__(self) -> str:
        return self.stands_for or f"{self.keyword} {' '.join(self.text.split())}"


def escape_of(text: str) -> str:
    directive = re.match(r"(?:#\s*\w+\s*=.*\n)*?#\s*escape\s*=\s*(\S)", text, re.IGNORECASE)
    return directive[1] if directive else "\\"


def parse_dockerfile(text: str) -> list[Instruction]:
    lines, escape = enumerate(text.split("\n"), 1), escape_of(text)
    return [_read_instruction(n, line, lines, escape) for n, line in lines if _has_code(line)]


def base_images(
    instructions: Sequence[Instruction], given: Mapping[str, str] | None = None
) -> dict[str, int]:
    """The images that a build needs from outside, each with the line that first names it."""
    images: dict[str, int] = {}
    stages = {"scratch"}
    arguments = global_arguments(instructions, given)
    for instruction in instructions:
        names, alias = [expand(name, arguments) for name in instruction.origins], None
        if instruction.keyword == "FROM":
            name, alias = split_from(instruction, arguments)
            names.append(name)
        for image in names:
            if image and not image.isdecimal() and image.lower() not in stages:
                images.setdefault(image, instruction.line)
        if alias:
            stages.add(alias)
    return images


def global_arguments(
    instructions: Sequence[Instruction], given: Mapping[str, str] | None = None
) -> dict[str, str]:
    """The values of the ARG lines before the first FROM. Those ``given`` to the build win."""
    values: dict[str, str] = {}
    for instruction in instructions:
        if instruction.keyword != "ARG":
            break
        for word in words(instruction.text, values):
            name, has_value, value = word.partition("=")
            values[name] = (given or {}).get(name, value if has_value else values.get(name, ""))
    return values


def split_from(instruction: Instruction, arguments: Mapping[str, str]) -> tuple[str, str | None]:
    """A FROM line's image, and the name that it gives its stage."""
    parts = words(instruction.text, arguments) or [""]
    return parts[0], parts[2].lower() if len(parts) > 2 else None


def assignments(text: str, variables: Mapping[str, str]) -> dict[str, str]:
    """The variables that an ENV line sets, as ``A=1 B=2`` or in the older form ``A 1``."""
    name, *value = text.split(None, 1) or [""]
    if "=" not in name:
        return {name: expand("".join(value), variables)}
    return {key: item for key, _, item in (word.partition("=") for word in words(text, variables))}


def words(text: str, variables: Mapping[str, str]) -> list[str]:
    """Split at unquoted spaces, remove the quotes and fill in the variables."""
    found: list[str] = []
    starts_word = True
    for piece in _PIECE.finditer(text):
        is_space = (piece["other"] or "").isspace()
        if not is_space:
            if starts_word:
                found.append("")
            found[-1] += _value(piece, variables)
        starts_word = is_space
    return found


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Like `words`, for text that is one value."""
    return "".join(_value(piece, variables) for piece in _PIECE.finditer(text))


def expand_quoted(text: str, variables: Mapping[str, str]) -> str:
    """Fill in the variables, and leave quotes as they are."""
    return _IN_DOUBLE_QUOTES.sub(lambda piece: _value(piece, variables), text)


def unmet(text: str, variables: Mapping[str, str]) -> list[str]:
    """The variables that ``${NAME?}`` or ``${NAME:?}`` demands in vain, which fails a build."""
    names = []
    for piece in _PIECE.finditer(text):
        for found in _IN_DOUBLE_QUOTES.finditer(piece["double"]) if piece["double"] else [piece]:
            value = variables.get(found["name"])
            if (found["op"] == "?" and value is None) or (found["op"] == ":?" and not value):
                names.append(found["name"])
    return names


def _value(piece: re.Match[str], variables: Mapping[str, str]) -> str:
    parts = piece.groupdict()
    if parts.get("double") is not None:
        return expand_quoted(parts["double"], variables)
    name = parts["bare"] or parts["name"]
    if not name:
        return parts["escaped"] or parts.get("single") or parts.get("other") or ""
    value, operator = variables.get(name, ""), parts["op"] or ""
    if operator.endswith("?"):
        return value
    if operator.startswith(("#", "%", "/")):
        return _edited(value, operator, parts["word"], variables)
    is_set = bool(value) if operator.startswith(":") else name in variables
    if operator.endswith("+"):
        return expand(parts["word"], variables) if is_set else ""
    return expand(parts["word"], variables) if operator and not is_set else value


def _edited(value: str, operator: str, word: str, variables: Mapping[str, str]) -> str:
    """Cut a pattern off one end of a value, or replace it. Only ``*`` and ``?`` are special."""
    replacement = ""
    if operator[0] == "/":
        word, replacement = [*re.split(r"(?<!\\)/", word, maxsplit=1), ""][:2]
    wild = {"*": ".*", "?": "."}
    pieces = _PIECE.finditer(word)
    pattern = "".join(wild.get(piece[0]) or re.escape(_value(piece, variables)) for piece in pieces)
    pattern = re.sub(r"(?<!\\)(\.\*)+", ".*", pattern)
    if operator[0] == "/":
        new = expand(replacement, variables)
        return re.sub(pattern, lambda _: new, value, count=0 if operator == "//" else 1)
    sizes = range(len(value) + 1)
    for size in sizes if len(operator) == 1 else reversed(sizes):
        cut = size if operator[0] == "#" else len(value) - size
        gone, kept = (
            (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        )
        if re.fullmatch(pattern, gone):
            return kept
    return value


def _has_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")


def _read_instruction(
    number: int, line: str, rest: Iterator[tuple[int, str]], escape: str
) -> Instruction:
    while line.rstrip().endswith(escape):
        line = line.rstrip()[:-1] + next((more for _, more in rest if _has_code(more)), "")
    first, *others = line.split(None, 1) or [""]
    keyword, text, flags = first.upper(), "".join(others).strip(), {}
    mounts = []
    while flag := _FLAG.match(text):
        flags[flag[1]] = flag[2] or ""
        if flag[1] == "mount":
            options = (option.partition("=") for option in flags["mount"].strip("\"'").split(","))
            mounts.append({key.lower(): value if has else "true" for key, has, value in options})
        text = text[flag.end() :]
    found = _HEREDOC_OR_QUOTED.finditer(text) if keyword in ("RUN", "COPY", "ADD") else ()
    heredocs = tuple(_read_heredoc(match, rest) for match in found if match[3])
    return Instruction(keyword, text, number, flags, heredocs, tuple(mounts))


def _read_heredoc(opening: re.Match[str], rest: Iterator[tuple[int, str]]) -> Heredoc:
    strips_tabs, quote, name = opening.groups()
    body = source = ""
    for _, line in rest:
        source += line + "\n"
        content = line.lstrip("\t") if strips_tabs else line
        if content == name:
            break
        body += content + "\n"
    return Heredoc(name, body, not quote, source)


def needed_steps(
    instructions: Sequence[Instruction], given: Mapping[str, str], target: str | None = None
) -> list[Instruction]:
    """The steps that lead to ``target``, or to the last stage. BuildKit skips all others.

    Raises KeyError if no stage has that name.
    """
    starts = [index for index, step in enumerate(instructions) if step.keyword == "FROM"]
    stages = [instructions[a:b] for a, b in zip(starts, [*starts[1:], None], strict=False)]
    if len(stages) < 2 and not target:
        return list(instructions)
    arguments = global_arguments(instructions, given)
    froms = [split_from(stage[0], arguments) for stage in stages]
    numbers = {alias: number for number, (_, alias) in enumerate(froms) if alias}
    needed = {numbers[target.lower()] if target else len(stages) - 1}
    numbers |= {str(number): number for number in range(len(stages))}
    for number in reversed(range(len(stages))):
        if number in needed:
            names = [expand(name, arguments) for step in stages[number] for name in step.origins]
            used = (numbers.get(name.lower(), number) for name in (froms[number][0], *names))
            needed.update(other for other in used if other < number)
    renumbered = {str(old): str(new) for new, old in enumerate(sorted(needed))}
    kept = [_renumbered(step, renumbered) for number in sorted(needed) for step in stages[number]]
    return [*instructions[: starts[0]], *kept]


def _renumbered(step: Instruction, numbers: Mapping[str, str]) -> Instruction:
    def change(table: Mapping[str, str]) -> dict[str, str]:
        return {key: numbers.get(v, v) if key == "from" else v for key, v in table.items()}

    return replace(step, flags=change(step.flags), mounts=tuple(map(change, step.mounts)))
