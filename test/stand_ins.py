"""What the tests of the stand-ins and of logs share: links under the originals' names, and a client that waits."""

import os
import select
import subprocess

from support import TESTDATA, XINSPECT, marked_line

LOGS = TESTDATA / "logs"
SYMBOLS = LOGS / "symbols"


def line_of(mark):
    return marked_line(LOGS / "crash.c", mark)


def link(folder, name):
    (folder / name).symlink_to(XINSPECT)
    return folder / name


class Client:
    """Sends a request and waits for its reply with the pipe still open, as real clients do."""

    def __init__(self, *command, **options):
        self.process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.PIPE, bufsize=0, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def ask(self, request, ending):
        self.process.stdin.write(request.encode())
        reply = b""
        while not reply.endswith(ending.encode()):
            assert select.select([self.process.stdout], [], [], 30)[0], f"no reply to {request!r} after {reply!r}"
            piece = os.read(self.process.stdout.fileno(), 65536)
            assert piece, f"exited after {reply!r}"
            reply += piece
        return reply.decode()

    def finish(self):
        """The exit status, any output that nobody asked for, and the diagnostics."""
        rest, errors = self.process.communicate(timeout=30)
        self.process.stdin = self.process.stdout = self.process.stderr = None
        return self.process.returncode, rest.decode(), errors.decode()
