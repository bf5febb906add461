"""A Dockerfile as instructions and stages."""

from seatrial.task.dockerfile.parser import (
    assignments,
    base_images,
    expand,
    expand_quoted,
    global_arguments,
    parse_dockerfile,
    split_from,
    words,
)

__all__ = [
    "assignments",
    "base_images",
    "expand",
    "expand_quoted",
    "global_arguments",
    "parse_dockerfile",
    "split_from",
    "words",
]
