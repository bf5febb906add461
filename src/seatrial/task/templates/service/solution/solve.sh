#!/bin/bash
set -euo pipefail

cat > /app/server.py <<'PY'
import sys
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

notes = {}


class Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        notes[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def do_GET(self):
        if self.path in notes:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(notes[self.path])
        else:
            self.send_error(404)


_, port = sys.argv
TCPServer(("", int(port)), Handler).serve_forever()
PY
