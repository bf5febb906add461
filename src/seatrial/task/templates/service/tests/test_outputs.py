"""Start the agent's service and talk to it as a client would.

No process crosses over from the agent's container, so the verifier starts the service itself.
"""

import socket
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException

from verifier_helpers import background, free_port, fresh_random, poll, require_file

SERVER = "/app/server.py"
HOST = "127.0.0.1"


@contextmanager
def running_service():
    """Yield the port. In a fixture, a service that won't start would be an error, not a failure."""
    port = free_port()
    with background([sys.executable, require_file(SERVER), str(port)]) as process:

        def is_listening():
            assert process.poll() is None, f"{SERVER} exited with status {process.returncode}"
            with socket.create_connection((HOST, port), timeout=3):
                return True

        # A fixed sleep would be too long on a fast machine and too short on a busy one.
        poll(is_listening, f"{SERVER} to accept connections", timeout=10)
        yield port


def request(port, method, name, body=None):
    try:
        with closing(HTTPConnection(HOST, port, timeout=3)) as connection:
            connection.request(method, f"/{name}", body)
            response = connection.getresponse()
            return response.status, response.read()
    except (OSError, HTTPException) as error:
        raise AssertionError(f"{method} /{name} got no valid response: {error!r}") from None


def fresh_name(rng):
    return f"Note{rng.getrandbits(48):x}"


def test_each_note_is_returned_as_it_was_put():
    rng = fresh_random("store")
    notes = {fresh_name(rng): rng.randbytes(size) for size in (0, 1, 200, 70_000)}
    with running_service() as port:
        for name, content in notes.items():
            assert request(port, "PUT", name, content)[0] == 204
        for name, content in notes.items():
            assert request(port, "GET", name) == (200, content)


def test_a_note_is_missing_then_stored_then_replaced():
    rng = fresh_random("replace")
    name = fresh_name(rng)
    with running_service() as port:
        assert request(port, "GET", name)[0] == 404
        for content in (rng.randbytes(40), rng.randbytes(20)):
            assert request(port, "PUT", name, content)[0] == 204
            # Read twice, because reading must not use the note up.
            assert request(port, "GET", name) == (200, content)
            assert request(port, "GET", name) == (200, content)
        assert request(port, "GET", fresh_name(rng))[0] == 404
