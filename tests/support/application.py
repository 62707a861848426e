"""A lab's own application, which asks for a password and says in which job it runs."""

import base64
import re
import subprocess
import urllib.error
import urllib.request

import pytest

_PROGRAM = """import base64, http.server, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        secret = open(sys.argv[2]).read().strip()
        login = base64.b64encode(f"{os.environ['APP_USER']}:{secret}".encode()).decode()
        self.send_response(200 if self.headers["Authorization"] == f"Basic {login}" else 401)
        self.end_headers()
        self.wfile.write(os.environ.get(self.path[1:], "").encode())
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()"""
SERVICES = {
    "viewer": {
        "command": 'exec python3 -c "$PROGRAM" {{ port }} {{ secret_file | sh }}',
        "env": {"APP_USER": "{{ user }}", "PROGRAM": _PROGRAM},
    }
}


def start(laptop, name, *flags):
    """Returns the command's process, and a function that gives the value of one of the application's variables."""
    process = laptop.start("tunnel", name, "viewer", *flags, stdout=subprocess.PIPE)
    url, said = process.stdout.readline().strip(), ""
    assert url.startswith("http://127.0.0.1:"), process.stderr.read()
    while not (login := re.search(r"in as (\S+), with this password: (\w{48})", " ".join(said.split()))):
        said += process.stderr.readline()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        opener.open(url, timeout=30)
    headers = {"Authorization": f"Basic {base64.b64encode(':'.join(login.groups()).encode()).decode()}"}
    assert login[2] not in subprocess.check_output(["ps", "-eww", "-o", "args="], text=True, errors="replace")
    return (
        process,
        lambda name: opener.open(urllib.request.Request(url + name, None, headers), None, 30).read().decode(),
    )
