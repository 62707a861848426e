"""Runs the real command in a fork of one interpreter that has imported it, since importing is most of a short run.

Each run is a process and a session of its own, with its own environment, folder and pipes. LABSTRAP_FRESH_START=1
starts a new interpreter for each instead.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time

COMMAND = [sys.executable, "-m", "bootstrap"]
_LANGUAGE = "C.UTF-8"
_LIBRARIES = ("ansible_runner", "chardet", "fabric", "filelock", "jinja2", "packaging.requirements", "platformdirs")
_LARGEST_REQUEST = 100_000


def can_run(argv, settings):
    """An interpreter reads its language and its own variables only as it starts."""
    env = settings["env"]
    return (
        sys.platform == "linux"
        and not os.environ.get("LABSTRAP_FRESH_START")
        and argv[: len(COMMAND)] == COMMAND
        and settings.keys() <= {"env", "cwd", "stdin", "timeout"}
        and settings["stdin"] == subprocess.DEVNULL
        and env.get("LANG") == _LANGUAGE
        and not any(name.startswith(("PYTHON", "LC_", "LD_")) for name in env)
        and len(json.dumps([argv, env])) < _LARGEST_REQUEST // 2
    )


def run(argv, env, cwd, stdin, timeout):
    """As subprocess.run does, with the output as text."""
    umask = os.umask(0o022)
    os.umask(umask)
    request = json.dumps({"words": argv[len(COMMAND) :], "env": env, "cwd": str(cwd), "umask": umask})
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    (out, out_end), (err, err_end) = os.pipe(), os.pipe()
    with ours, theirs:
        socket.send_fds(_server(), [request.encode()], [theirs.fileno(), out_end, err_end])
        theirs.close()
        os.close(out_end)
        os.close(err_end)
        pid = int(ours.recv(100))
        try:
            texts = _read_to_the_end([out, err], time.monotonic() + timeout)
            code = int(ours.recv(100))
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            raise
        finally:
            os.close(out)
            os.close(err)
    return subprocess.CompletedProcess(argv, code, *texts)


def _read_to_the_end(pipes, deadline):
    heard, still_open = dict.fromkeys(pipes, b""), list(pipes)
    while still_open:
        ready = select.select(still_open, [], [], max(deadline - time.monotonic(), 0))[0]
        assert ready, f"the command did not end in time: {heard}"
        for pipe in ready:
            more = os.read(pipe, 65536)
            heard[pipe] += more
            if not more:
                still_open.remove(pipe)
    return [data.decode().replace("\r\n", "\n").replace("\r", "\n") for data in heard.values()]


@functools.cache
def _server():
    """It ends when this process does, since its socket then closes."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        argv = [sys.executable, "-P", __file__, str(theirs.fileno())]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        _server.process = subprocess.Popen(argv, env={"LANG": _LANGUAGE}, pass_fds=[theirs.fileno()], cwd="/", **quiet)
    return ours


def _serve(requests):
    import bootstrap

    ours = [each.name for each in pkgutil.walk_packages(bootstrap.__path__, "bootstrap.")]
    for name in [*_LIBRARIES, *(name for name in ours if not name.endswith("__main__"))]:
        importlib.import_module(name)
    gc.freeze()
    # By a descriptor that tells when it has ended: each run's process id, and where its exit code goes.
    running = {}
    while True:
        for ready in select.select([requests, *running], [], [])[0]:
            if ready is not requests:
                pid, answers = running.pop(ready)
                os.close(ready)
                code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
                with answers, contextlib.suppress(OSError):
                    answers.send(b"%d" % code)
                continue
            request, descriptors, _, _ = socket.recv_fds(requests, _LARGEST_REQUEST, 3)
            if not request:
                return
            if not (pid := os.fork()):
                _be_the_command(json.loads(request), *descriptors[1:])
            answers = socket.socket(fileno=descriptors[0])
            answers.send(b"%d" % pid)
            running[os.pidfd_open(pid)] = pid, answers
            for descriptor in descriptors[1:]:
                os.close(descriptor)


def _be_the_command(request, out, err):
    """It never returns."""
    from bootstrap.cli import main

    code = 1
    try:
        os.setsid()
        os.dup2(out, 1)
        os.dup2(err, 2)
        os.closerange(3, 1024)
        os.chdir(request["cwd"])
        os.umask(request["umask"])
        os.environ.clear()
        os.environ.update(request["env"])
        time.tzset()
        tempfile.tempdir = None
        sys.argv = [os.path.join(os.path.dirname(os.path.dirname(main.__file__)), "__main__.py"), *request["words"]]
        main.main()
    except SystemExit as ending:
        code = ending.code or 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        # What the interpreter does at its end, but for freeing its memory.
        threading._shutdown()
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
