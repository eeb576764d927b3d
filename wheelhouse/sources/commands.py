"""What the commands of a setup.py would do to the machine that builds it."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wheelhouse.sources.literals import Literals, UnknownValueError, Value, last_name, parse_script, strings_in

_MANAGERS = ("apt-get", "apt", "yum", "dnf", "zypper", "apk", "pacman", "brew")
_CHANGES = ("install", "update", "upgrade", "add", "clean", "-S", "-Sy")
_BEFORE_A_PROGRAM = re.compile(r"sudo|env|-\w+|\w+=.*")
_TAKES_A_VALUE = ("-o", "-t", "-c")
_RUNNERS = {
    "system",
    "popen",
    "call",
    "check_call",
    "check_output",
    "run",
    "Popen",
    "spawn",
    "getoutput",
    "getstatusoutput",
}
_NOT_IN_A_BUILD = {"develop", "test", "testcommand", "upload", "clean"}
# Calls that leave nothing behind. `run` and the options' methods are those of the command that is extended.
_HARMLESS = re.compile(
    r"print|str|len|dict|format|join|split|decode|strip|lower|startswith|communicate|wait|flush|exit|which|geteuid|super"
    r"|announce|debug|info|warn|warning|error|system|run|__init__|(?:initialize|finalize)_options|\w*(?:Error|Exception)"
)


@dataclass(frozen=True, slots=True)
class Hook:
    has_install_command: bool
    manager: str  # the system package manager that it runs, if any
    packages: tuple[str, ...]  # what that would install, as far as can be told
    runs_at_once: bool  # not in a command, so even reading the metadata would run it
    does_other_work: bool  # so a build without it may be wrong

    def __str__(self) -> str:
        deeds = ["has its own install command"] if self.has_install_command else []
        return ", and ".join([*deeds, f"runs {self.manager}"] if self.manager else deeds)


def read_hook(script: ast.Module) -> Hook | None:
    """Find the setup.py's own install command. Return None if a build runs none."""
    commands = _Commands(script)
    statements = commands.reach(script.body, into_definitions=False)
    at_once = commands.runs_manager(statements)
    methods = commands.methods_that_run_a_manager()
    reached = commands.reach(methods)
    lines, is_all_known = commands.lines([*reached, *(statements if at_once else ())])
    managed = [line for line in lines if _is_managers(line)]
    installs = commands.install_commands()
    rest = commands.reach(node for command in installs if command for node in command.body if node not in methods)
    is_busy = None in installs or bool(_commands_run(rest)) or not commands.is_harmless(rest)
    if not (at_once or methods or is_busy):
        return None
    is_plain = is_all_known and all(line in managed or _is_message(line) for line in lines)
    sets_options = any(isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) for node in reached)
    return Hook(
        has_install_command=bool(installs),
        manager=managed[0][0] if managed else commands.manager if at_once or methods else "",
        packages=tuple(dict.fromkeys(package for line in managed for package in _packages(line))),
        runs_at_once=at_once,
        does_other_work=at_once
        or is_busy
        or sets_options
        or not (managed and is_plain and commands.is_harmless(reached)),
    )


def without_package_manager(text: str) -> str:
    """Return the script, less those methods of its commands that run one."""
    script = parse_script(text)
    methods = _Commands(script).methods_that_run_a_manager()
    for command in (node for node in ast.walk(script) if isinstance(node, ast.ClassDef)):
        for method in (method for method in methods if method in command.body):
            if "command" in _bases(command):  # nothing is inherited that could take its place
                method.body = [ast.Pass()]
            else:
                command.body[command.body.index(method)] = ast.Pass()
    return ast.unparse(script)


class _Commands:
    def __init__(self, script: ast.Module) -> None:
        self._script, self._literals = script, Literals(script)
        self._classes = [node for node in ast.walk(script) if isinstance(node, ast.ClassDef)]
        self._definitions: dict[str, list[ast.AST]] = {}
        for node in ast.walk(script):
            if isinstance(node, ast.FunctionDef):
                self._definitions.setdefault(node.name, []).append(node)
            elif isinstance(node, ast.Assign) and not any(isinstance(part, ast.Call) for part in ast.walk(node)):
                self._definitions.setdefault(last_name(node.targets[0]), []).append(node)
        self.manager = _manager_named(ast.walk(script))

    def reach(self, starts: Iterable[ast.AST], *, into_definitions: bool = True) -> list[ast.AST]:
        """Return all the nodes of these, and of the functions and constants that they name."""
        waiting = [node for node in starts if into_definitions or not isinstance(node, ast.FunctionDef)]
        found: dict[ast.AST, None] = {}
        while waiting:
            node = waiting.pop()
            if node in found or (isinstance(node, ast.ClassDef) and not into_definitions):
                continue
            found[node] = None
            waiting += ast.iter_child_nodes(node)
            if isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and last_name(node.value) == "self"):
                waiting += self._definitions.get(last_name(node), ()) if isinstance(node.ctx, ast.Load) else ()
        return list(found)

    def lines(self, nodes: Iterable[ast.AST]) -> tuple[list[list[str]], bool]:
        """Return the command lines that these nodes run, and whether there can be no others."""
        lines: list[list[str]] = []
        is_all_known = True
        for command in _commands_run(nodes):
            try:
                lines += (line for value in self._literals.values(command) for line in _command_lines(value))
            except UnknownValueError:
                is_all_known = False
        return lines, is_all_known

    def runs_manager(self, nodes: list[ast.AST]) -> bool:
        """Return whether one is named in what a runner is given. Advice that is only printed does not count."""
        commands = _commands_run(nodes) if self.manager else []
        return any(_manager_named(self._literals.origins(command)) for command in commands)

    def methods_that_run_a_manager(self) -> list[ast.FunctionDef]:
        commands = (command for command in self._classes if self.manager and _bases(command) - _NOT_IN_A_BUILD)
        methods = (node for command in commands for node in command.body if isinstance(node, ast.FunctionDef))
        reached = ((method, self.reach([method])) for method in methods)
        # A function of another file may run whatever it is given.
        return [
            method
            for method, nodes in reached
            if self.runs_manager(nodes) or (_manager_named(nodes) and not self.is_harmless(nodes))
        ]

    def install_commands(self) -> list[ast.ClassDef | None]:
        """Return the install commands, or None if another file defines one."""
        if "cmdclass" not in ast.dump(self._script):
            return []
        names = {last_name(value) for node in ast.walk(self._script) for value in _given_as_install(node)} - {""}
        own = [command for command in self._classes if command.name in names or "install" in _bases(command)]
        own += [parent for parent in self._classes if any(parent.name.lower() in _bases(child) for child in own)]
        return [*own, *(None for name in names - {"install"} if all(command.name != name for command in own))]

    def is_harmless(self, nodes: Iterable[ast.AST]) -> bool:
        """Return whether they are harmless, apart from the programs that they run."""
        calls = (node for node in nodes if isinstance(node, ast.Call) and not _commands_run([node]))
        return all(
            _HARMLESS.fullmatch(last_name(call.func))
            or any(isinstance(node, ast.FunctionDef) for node in self._definitions.get(last_name(call.func), ()))
            or ast.unparse(call.func) in ("sys.stdout.write", "sys.stderr.write", "os.environ.copy", "os.environ.get")
            for call in calls
        )


def _bases(command: ast.ClassDef) -> set[str]:
    return {last_name(base).strip("_").lower() for base in command.bases}


def _given_as_install(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Dict(keys=keys, values=values):
            yield from (
                value for key, value in zip(keys, values, strict=True) if key and strings_in(key) == ["install"]
            )
        case ast.keyword(arg="install", value=value):
            yield value
        case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value="install"))], value=value):
            yield value


def _commands_run(nodes: Iterable[ast.AST]) -> list[ast.expr]:
    """Return what these nodes hand to a shell or start as a program, in the script's order."""
    calls = (node for node in nodes if isinstance(node, ast.Call) and last_name(node.func) in _RUNNERS)
    given = (
        [*call.args, *(word.value for word in call.keywords if word.arg in ("args", "cmd", "command"))]
        for call in calls
    )
    commands = (arguments[0] for arguments in given if arguments and last_name(arguments[0]) != "self")
    return sorted(commands, key=lambda command: command.lineno)


def _manager_named(nodes: Iterable[ast.AST]) -> str:
    """Return the package manager that a command runs.

    A name in a message does not count, and neither does `brew --prefix`.
    """
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    whole = (line[0] for text in texts for line in _command_lines(text)[:1] if _is_managers(line))
    bare = (name for text in texts if (name := text.strip().rpartition("/")[2]) in _MANAGERS)
    return next(whole, "") or (next(bare, "") if not set(texts).isdisjoint(_CHANGES) else "")


def _command_lines(value: Value) -> list[list[str]]:
    """Return each as the name of its program, and its arguments."""
    text = value if isinstance(value, str) else " ".join(map(str, value))
    lines = []
    for part in re.split(r"&&|\|\|?|[;\n]", re.sub(r"^(?:\S*/)?(?:ba)?sh -\w*c |['\"]|\\\n", " ", text)):
        words = part.split()
        while words and _BEFORE_A_PROGRAM.fullmatch(words[0]):
            del words[0]
        if words:
            lines.append([words[0].rpartition("/")[2], *words[1:]])
    return lines


def _is_managers(line: list[str]) -> bool:
    return line[0] in _MANAGERS and not set(line).isdisjoint(_CHANGES)


def _is_message(line: list[str]) -> bool:
    return line[0] in ("echo", "true") and ">" not in " ".join(line)


def _packages(line: list[str]) -> list[str]:
    start = next((at for at, word in enumerate(line) if word in ("install", "add")), len(line))
    pairs = zip(line[start:], line[start + 1 :], strict=False)
    return [word for before, word in pairs if before not in _TAKES_A_VALUE and re.fullmatch(r"\w[\w.+:=~-]*", word)]
