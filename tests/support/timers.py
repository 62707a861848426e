"""A laptop with a real cron or `systemd --user`, and a webhook on loopback."""

import contextlib
import http.server
import json
import subprocess
import threading

from support.needs import SUPPORT, SYSTEM_PATH, lacking, need, need_root, wait_for

_OWN_CRON = """for folder in /run /etc/cron.d /var/spool/cron/crontabs; do
  mount -t tmpfs -o mode=755 tmpfs $folder
done
touch /run/empty; mount --bind /run/empty /etc/crontab; echo ready; while :; do sleep 3600 & wait $! || :; done"""


def shown_by_service(path, client, message):
    """The status, and the text that people see, as each service's documentation has it."""
    if "/webhooks/" in path:
        text = message.get("text" if "/slack" in path else "content", "")
        if client.startswith("Python-urllib"):
            return 403, None
        assert message.get("allowed_mentions") == {"parse": []} or "@everyone" not in text
        return (204, text) if 0 < len(text.encode("utf-16-le")) <= 4000 else (400, None)
    if "/workflows/" in path:
        cards = [each["content"] for each in message.get("attachments", []) if "card.adaptive" in each["contentType"]]
        blocks = [block for card in cards if card["type"] == "AdaptiveCard" for block in card["body"]]
        return 202, "\n".join(run["text"] for block in blocks for run in block.get("inlines", [block])) or None
    return 200, message["text"]


@contextlib.contextmanager
def webhook(path="/hooks/very-secret"):
    posts, answers = [], []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, text = (
                (answers.pop(), None) if answers else shown_by_service(self.path, self.headers["User-Agent"], message)
            )
            posts.extend([text] if text else [])
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{path}", posts, answers
        server.shutdown()


def with_own_cron(laptop):
    """Put a laptop in namespaces of its own, so that its cron and its crontab are not this machine's."""
    need_root()
    need("crontab", "cron")
    isolated = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec", _OWN_CRON]
    holder = laptop.keep(isolated, stdout=subprocess.PIPE)
    assert holder.stdout.readline() == b"ready\n"
    first = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(holder.pid)], text=True).strip()
    inside, outside = ["nsenter", "-t", first, "-m", "-p", f"--wd={laptop.folder}"], laptop.argv
    laptop.argv = lambda *arguments: [*inside, *outside(*arguments)]
    laptop.sh = lambda script, stdin=b"": subprocess.check_output(
        [*inside, "sh", "-ec", script], input=stdin, env={"PATH": SYSTEM_PATH}
    )
    return laptop


@contextlib.contextmanager
def user_manager(laptop):
    need_root()
    need("/lib/systemd/systemd", "systemd-run")
    laptop.env["XDG_RUNTIME_DIR"] = str(laptop.folder / "agent-run")
    isolated = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    holder = laptop.keep([*isolated, "sh", SUPPORT / "user_manager.sh", laptop.folder], stdin=subprocess.PIPE)
    wait_for(lambda: (laptop.folder / "agent-run/systemd/private").exists() or holder.poll() is not None, "systemd")
    if holder.poll() is not None:
        lacking("systemd --user cannot start here")
    first = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(holder.pid)], text=True).strip()
    inside, outside = ["nsenter", "-t", first, "-m", "-p", f"--wd={laptop.folder}"], laptop.argv
    laptop.argv = lambda *arguments: [*inside, *outside(*arguments)]
    laptop.systemctl = lambda *arguments: laptop.execute([*inside, "systemctl", "--user", *arguments])
    try:
        yield laptop
    finally:
        laptop.argv = outside
        holder.stdin.close()
        holder.wait()
