"""Pages with buttons. JupyterLab's tabs and the notebook's widgets host the same ones."""

from seatrial.workbench.page import Action, Page
from seatrial.workbench.session import TaskSession
from seatrial.workbench.task_page import TaskPage

__all__ = ["Action", "Page", "TaskPage", "TaskSession"]
