"""Asking language models, through any endpoint that the openai client can reach.

`client.Model` answers one `Question`, and `batch.CallBatch` many, within a budget.
"""

from seatrial.models.questions import Question, ReplyForm
from seatrial.models.replies import Reply

__all__ = ["Question", "Reply", "ReplyForm"]
