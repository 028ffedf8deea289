"""Writes the man page and the shell completions from what the program says of itself.

usage: manual.py SHARE_FOLDER [EMULATOR...] PROGRAM
"""

from __future__ import annotations

import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

OTHER_PROGRAMS = [
    "cudasmoke-bench",
    "cudasmoke-slurm-accept",
    "cudasmoke-slurm-health",
    "cudasmoke-slurm-nightly",
]
FILES = {"FILE", "RECORD", "INTERPRETER", "COMMAND"}
FOLDERS = {"DIR"}


@dataclass
class Parameter:
    """An option, or a positional argument, which has no flags."""

    flags: list[str]
    value: str  # such as FILE; empty for a switch
    choices: list[str]
    help: str
    required: bool


@dataclass
class Command:
    name: str
    help: str
    usage: str
    example: str
    options: list[Parameter]
    positionals: list[Parameter]


def say(program: list[str], *arguments: str) -> str:
    return subprocess.check_output([*program, *arguments], text=True)


def parameters(page: str, heading: str, words: dict[str, list[str]]) -> list[Parameter]:
    """The rows under a heading. Two spaces or more part a row's term from its text."""
    section = re.search(rf"^{heading}.*:\n((?: .*\n)+)", page, re.MULTILINE)
    found = []
    for term, rest in re.findall(
        r"^  (\S.*?)  (.*(?:\n   .*)*)", section[1] if section else "", re.M
    ):
        text = " ".join(rest.split())
        listed = re.search(r", one of: ([a-z, ]*[a-z])", text)
        value = "".join(re.findall(r"[A-Z][A-Z_]+", term))
        found.append(
            Parameter(
                re.findall(r"--?[a-z][\w-]*", term),
                value,
                listed[1].split(", ") if listed else words.get(value, []),
                text.replace(" (required)", ""),
                text.endswith(" (required)"),
            )
        )
    return found


def read_commands(program: list[str]) -> list[Command]:
    """The program itself, with an empty name, and then its commands."""
    words = {
        name: [line.split()[0] for line in say(program, *arguments).splitlines()]
        for name, arguments in {"CASE": ["bench", "--list"], "CODE_OR_TEXT": ["explain"]}.items()
    }
    commands = []
    for name, text in [("", ""), *re.findall(r"^  ([a-z]+)  +(.*)", say(program, "help"), re.M)]:
        page = say(program, "help", *name.split())
        usage, example = (re.findall(f"{label}: +(.*)", page)[0] for label in ("Usage", "Example"))
        options, positionals = (
            parameters(page, title, words) for title in ("Options", "Arguments")
        )
        commands.append(Command(name, text, usage, example, options, positionals))
    return commands


def own_part(command: Command, program: Command) -> Command:
    """Without the options that it shares with the program."""
    shared = [option.flags for option in program.options]
    return replace(command, options=[it for it in command.options if it.flags not in shared])


def roff(text: str) -> str:
    for plain, escaped in {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": ""}.items():
        text = text.replace(plain, escaped)
    return text


def man_entries(parameters: list[Parameter]) -> str:
    entries = ""
    for entry in parameters:
        term = [rf"\fB{roff(', '.join(entry.flags))}\fR"] if entry.flags else []
        term += [rf"\fI{entry.value}\fR"] if entry.value else []
        entries += f".TP\n{' '.join(term)}\n{roff(entry.help)}\n"
    return entries


def man_page(program: Command, commands: list[Command]) -> str:
    sections = "".join(
        f".SS {roff(command.usage)}\n{roff(command.help)}.\n"
        + man_entries(command.positionals + command.options)
        for command in commands
    )
    page = Path(__file__).with_name("cudasmoke.1.in").read_text()
    page = page.replace("@VERSION@", say(sys.argv[2:], "--version").strip())
    return page.replace("@OPTIONS@\n", man_entries(program.options)).replace(
        "@COMMANDS@\n", sections
    )


def bash_offer(entry: Parameter) -> str:
    if entry.value in FILES | FOLDERS:
        return f"compopt -o {'default' if entry.value in FILES else 'dirnames'} 2>/dev/null"
    return f"words='{' '.join(entry.choices)}'"


def bash(program: Command, commands: list[Command]) -> str:
    names = [command.name for command in commands]
    values, operands = "", ""
    for command in [*commands, program]:
        scope = command.name or "*"
        for option in command.options:
            if option.value:
                patterns = "|".join(f"{scope}:{flag}" for flag in option.flags)
                values += f"    {patterns}) {bash_offer(option)} ;;\n"
    for command in commands:
        flags = " ".join(flag for option in command.options for flag in option.flags)
        operands += f'    {command.name}:-*) words="{flags} $shared" ;;\n'
        operands += "".join(
            f"    {command.name}:*) {bash_offer(p)} ;;\n" for p in command.positionals
        )
    return f"""_cudasmoke() {{
  local current=$2 previous=$3 command="" word words=""
  local shared='{" ".join(flag for option in program.options for flag in option.flags)}'
  # Bash splits --format=json into three words.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD - 1}}"; do
    case $word in
      {"|".join(names)}) command=${{command:-$word}} ;;
      --) compopt -o default -o bashdefault 2>/dev/null; return ;;
    esac
  done
  case $command:$previous in
{values}    *) case $command:$current in
{operands}    :-*) words=$shared ;;
    :*) words='{" ".join(names)}' ;;
    esac ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -F _cudasmoke cudasmoke
"""


def quoted(text: str) -> str:
    """One word for zsh and fish alike."""
    return "'" + text.replace("\\", "").replace("'", "'\\''") + "'"


def zsh_specs(command: Command) -> str:
    def action(entry: Parameter) -> str:
        if entry.value in FILES | FOLDERS:
            return "_files" if entry.value in FILES else "_files -/"
        return f"({' '.join(entry.choices)})" if entry.choices else " "

    specs = [f"*:{entry.value}:{action(entry)}" for entry in command.positionals[:1]]
    for option in command.options:
        text = re.sub(r"([][:])", "", option.help)
        for flag in option.flags:
            joint = "=" if option.value and flag.startswith("--") else ""
            value = f":{option.value}:{action(option)}" if option.value else ""
            specs.append(f"{flag}{joint}[{text}]{value}")
    return " ".join(map(quoted, specs))


def zsh(program: Command, commands: list[Command]) -> str:
    names = " ".join(quoted(f"{command.name}:{command.help}") for command in commands)
    cases = "".join(f"    {c.name}) _arguments $shared {zsh_specs(c)} ;;\n" for c in commands)
    return f"""#compdef cudasmoke
local context state state_descr line
local -A opt_args
local -a shared=({zsh_specs(program)})
local -a names=({names})
_arguments $shared '1:command:{{_describe command names}}' '*:: :->rest' && return
[[ $state == rest ]] && case $words[1] in
{cases}esac
"""


def fish(program: Command, commands: list[Command]) -> str:
    def offer(entry: Parameter) -> str:
        if entry.value in FILES:
            return "-F"
        folders = "(__fish_complete_directories)" if entry.value in FOLDERS else ""
        return "-f -a " + quoted(folders or " ".join(entry.choices))

    unnamed = quoted(f"not __fish_seen_subcommand_from {' '.join(c.name for c in commands)}")
    lines = ["-f", *(f"-n {unnamed} -a {c.name} -d {quoted(c.help)}" for c in commands)]
    for command in [program, *commands]:
        scope = f"-n '__fish_seen_subcommand_from {command.name}' " if command.name else ""
        lines += [scope + offer(entry) for entry in command.positionals]
        for option in command.options:
            flags = " ".join(f"-l {f[2:]}" if f[1] == "-" else f"-s {f[1:]}" for f in option.flags)
            value = f" -r {offer(option)}" if option.value else ""
            lines.append(f"{scope}{flags}{value} -d {quoted(option.help)}")
    return "".join(f"complete -c cudasmoke {line}\n" for line in lines)


def main() -> None:
    program, *commands = read_commands(sys.argv[2:])
    commands = [own_part(command, program) for command in commands]
    if not program.options or not commands:
        sys.exit("manual.py: the layout of --help is not the one expected")
    files = {
        "man/man1/cudasmoke.1": man_page(program, commands),
        "bash-completion/completions/cudasmoke": bash(program, commands),
        "zsh/site-functions/_cudasmoke": zsh(program, commands),
        "fish/vendor_completions.d/cudasmoke.fish": fish(program, commands),
        **{f"man/man1/{name}.1": ".so man1/cudasmoke.1\n" for name in OTHER_PROGRAMS},
    }
    for name, text in files.items():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main()
