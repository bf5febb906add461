"""The built-in outcome functions, under the import path that ``seatrial.toml`` gives them."""

from seatrial.analysis.outcomes.built_in import (
    action_count,
    blocked_action_count,
    delivered_message_count,
    pages_visited,
    pointer_distance,
    reached_url,
    realized_action_count,
    shared_sequence_length,
    submitted_answer,
    termination,
)

__all__ = [
    "action_count",
    "blocked_action_count",
    "delivered_message_count",
    "pages_visited",
    "pointer_distance",
    "reached_url",
    "realized_action_count",
    "shared_sequence_length",
    "submitted_answer",
    "termination",
]
