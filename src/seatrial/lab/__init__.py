"""The JupyterLab side of Seatrial: starting Lab, and the routes that its extension calls."""


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": "seatrial.lab.extension"}]
