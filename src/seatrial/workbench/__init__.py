"""Pages with buttons. JupyterLab's tabs and the notebook's widgets host the same ones."""
