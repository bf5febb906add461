"""Why an image was not pulled. Each message is a clause, which follows the image's name."""


class PullError(Exception):
    """The registry is there, and the pull failed. Nothing may stand in for the image."""


class CutError(PullError):
    """A fault that may pass, so the request is worth another try."""


class UnavailableError(Exception):
    """Pulls are off, or the registry cannot be reached."""
