"""Links through which a task would take the user's own files into a trial."""

import os
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.settings import Settings
from seatrial.task.contents import Contents
from seatrial.task.folder import TaskFolder

# A repository's own secrets, which no task of it has a use for.
_PRIVATE = (".git", ".env")


class LinkError(SeatrialError):
    """A link leads to files that the user has not offered."""


def refused_links(contents: Contents, settings: Settings) -> dict[Path, Path]:
    """Those that leave the task's repository or, with none, the folder that the user named."""
    if not contents.links:
        return {}
    home = _home_of(contents.path, settings)
    allowed = [Path(os.path.realpath(path)) for path in settings.allow_links]
    return {
        link: target
        for link, target in contents.links.items()
        if not _is_shared(target, home) and not any(map(target.is_relative_to, allowed))
    }


def require_allowed_links(contents: Contents, settings: Settings) -> None:
    for link, target in refused_links(contents, settings).items():
        raise _refusal(link, target)


def require_own_instruction(task: TaskFolder, settings: Settings) -> None:
    """For what sends a model the instruction alone."""
    for link, target in refused_links(Contents(task.path), settings).items():
        if any(file.is_relative_to(link) for file in task.instruction_files):
            raise _refusal(link, target)


def _refusal(link: Path, target: Path) -> LinkError:
    return LinkError(
        f"{short_path(link)} is a link to {target}, which is not part of the task's repository "
        "or of a folder that you named. Put a copy there. Or, if the task may read those "
        f"files, set SEATRIAL_ALLOW_LINKS={target}."
    )


def _home_of(task_path: Path, settings: Settings) -> Path:
    real = task_path.resolve()
    folders = [real, *real.parents]
    if repository := next((folder for folder in folders if (folder / ".git").exists()), None):
        return repository
    named = {path.resolve() for path in settings.named_folders}
    return next((folder for folder in reversed(folders) if folder in named), real)


def _is_shared(target: Path, home: Path) -> bool:
    if not target.is_relative_to(home) or target == home:
        return False
    return not any(part in _PRIVATE for part in target.relative_to(home).parts)
