"""command_lines.py OLD NEW: fails unless the program NEW accepts each command line that OLD accepts.

The command lines come from OLD itself: its commands and options from its help, and their values from
its help, its completions and its refusals. Run it in a folder with perf.data and perf.data.old.
"""
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

NO_SUCH_OPTION = "--no-such-option"
NO_SUCH_VALUE = "no-such-value"

# For options whose values are no words.
SAMPLE_VALUES = ["1", "16", "1.5", "0,1", "0-1", "100ms", "16M", "10%", "0%-25%", "page-faults",
                 "x=page-faults"]

# A release may let anything pass for these while it parses, and refuse it only when it runs.
SAMPLE_VALUES_OF = {"--add-counter": ["page-faults", "page-faults,cpu-clock:u"]}

# These only read, so they can be run to the end, for the values that they check after parsing.
READERS = {"report", "annotate", "diff", "export", "script"}
CHECKED_LATE = {"KEYS", "FIELDS", "FORMAT", "METRIC"}

OPTION_IN_HELP = re.compile(r"^ {2,6}(-[\w-]+(?:, -[\w-]+)*)"  # its spellings
                            r"(?: (\[?)([A-Z]+)\]?)?"  # the name of its value, in brackets if it is optional
                            r"((?:  .*)?(?:\n {20}.*)*)$", re.M)  # its help


@dataclass
class Option:
    spellings: list[str]
    value_name: str
    is_value_optional: bool
    help: str


def run(program: str, *words: str) -> subprocess.CompletedProcess[str]:
    """With no PATH, a value that is mistaken for a workload runs nothing."""
    return subprocess.run([program, *words], env={**os.environ, "PATH": "/nowhere"}, capture_output=True,
                          stdin=subprocess.DEVNULL, text=True, errors="replace", timeout=120)


@cache
def complaint(program: str, command: str, *words: str) -> str:
    """Parsing stops at the first fault, or else at --help, so the command does not run."""
    return run(program, *command.split(), *words, NO_SUCH_OPTION, "--help").stderr


def parses(program: str, command: str, *words: str) -> bool:
    at_the_end = complaint(program, command)
    return NO_SUCH_OPTION in at_the_end and complaint(program, command, *words) == at_the_end


def knows(program: str, command: str, spelling: str) -> bool:
    """For an option that parses only after another one, as --filter does after a tracepoint."""
    refusal = complaint(program, command).splitlines()[0].replace(NO_SUCH_OPTION, spelling)
    return refusal not in complaint(program, command, spelling).splitlines()


def succeeds(program: str, command: str, *words: str) -> bool:
    return run(program, command, *words).returncode == 0


def commands_of(program: str) -> list[str]:
    listing = run(program, "--help").stdout.split("\nExamples:")[0]
    return re.findall(r"^  (\S+(?: \S+)?)  +[A-Z]", listing, re.M)


def options_of(program: str, command: str) -> list[Option]:
    text = run(program, *command.split(), "--help").stdout.split("\nExamples:")[0]
    options = [Option(names.split(", "), value, bool(bracket), help)
               for names, bracket, value, help in OPTION_IN_HELP.findall(text)]
    assert len(options) == len(re.findall(r"^ {2,6}-", text, re.M)), f"cannot read the help of {command}"
    return options


def attached(spelling: str, value: str) -> str:
    return f"{spelling}={value}" if spelling.startswith("--") else spelling + value


def opposite(spelling: str) -> str:
    return "--" + spelling[len("--no-"):] if spelling.startswith("--no-") else "--no-" + spelling[len("--"):]


def named_values(old: str, command: str, option: Option, refusal: str) -> list[str]:
    """Every word that may be a value. OLD then tells which of them are."""
    text = f"{option.help} {refusal}"
    if not option.value_name.startswith("EVENT"):
        text += run(old, "complete", "--", *command.split(), option.spellings[-1], "").stdout
    return sorted(set(re.findall(r"[a-z][\w-]*", text)))


def parsed_lines(old: str, command: str, option: Option) -> Iterator[list[str]]:
    """The uses of an option that OLD's parser accepts."""
    if not option.value_name or option.is_value_optional:
        yield from ([spelling] for spelling in option.spellings)
    if not option.value_name:
        opposites = [opposite(spelling) for spelling in option.spellings if spelling.startswith("--")]
        yield from ([spelling] for spelling in opposites if parses(old, command, spelling))
        return
    name = option.spellings[-1]
    candidates = SAMPLE_VALUES_OF.get(name, SAMPLE_VALUES)
    nonsense = attached(name, NO_SUCH_VALUE)
    if not parses(old, command, nonsense):
        candidates = candidates + named_values(old, command, option, complaint(old, command, nonsense))
    values = [value for value in candidates if parses(old, command, attached(name, value))]
    if not values:
        return
    yield from ([attached(name, value)] for value in values)
    for spelling in option.spellings:
        yield [attached(spelling, values[0])]
        if parses(old, command, spelling, values[0]):
            yield [spelling, values[0]]


def finished_lines(old: str, command: str, option: Option) -> Iterator[list[str]]:
    """The values of an option with which OLD runs to the end."""
    if command in READERS and option.value_name in CHECKED_LATE:
        name = option.spellings[-1]
        refusal = run(old, command, name, NO_SUCH_VALUE).stderr
        for value in named_values(old, command, option, refusal):
            if succeeds(old, command, name, value):
                yield [name, value]


def main() -> None:
    old, new = sys.argv[1:]
    commands = commands_of(old)
    results = []
    for command in commands:
        usage = run(new, *command.split(), "--help").stdout
        results.append((command, usage.startswith(f"Usage: cohort {command} ")))
        for option in options_of(old, command):
            lines = list(parsed_lines(old, command, option))
            for spelling in [] if lines else option.spellings:
                takes_value = not parses(new, command, spelling)
                results.append((f"{command} {spelling} VALUE", knows(new, command, spelling) and takes_value))
            for words in lines:
                results.append((" ".join([command, *words]), parses(new, command, *words)))
            for words in finished_lines(old, command, option):
                results.append((" ".join([command, *words]), succeeds(new, command, *words)))
    for line, holds in results:
        print("holds:" if holds else "broken:", line, file=sys.stdout if holds else sys.stderr)
    sys.exit(0 if all(holds for _, holds in results) else 1)


main()
