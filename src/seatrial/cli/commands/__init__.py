"""One file for each command: ``save_case.py`` has ``def save_case``, which is ``save-case``.

The function is a Typer command, and its docstring is the help. The file's ``TOPIC`` is its heading
in ``--help``, which imports every file here: so a command imports its work only when it runs.
"""

from enum import Enum


class Topic(Enum):
    WRITE = "Write a task"
    CHECK = "Check it"
    RUN = "Run agents and notebooks"
    READ = "Read jobs"
    JUDGE = "Grade with a rubric"
    OTHER = "Other commands"
