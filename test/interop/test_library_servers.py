"""A host of the library whose threads and children use symbol servers."""

import os
import threading

from homes import HOMES
from installed import install
from stores import add
from support import tool
from web_servers import running_server, serve_store

HOST = r"""
#include <inspect/session.h>
#include <inspect/store.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

inspect::Session session_for(const char* url) {
  inspect::SessionOptions options;
  options.search.symbol_servers = {url};
  options.search.server_timeout_seconds = 1000;
  return inspect::Session(options);
}

// The arguments: a server that stalls, one that works, its store, and a file that appears once the first has stalled.
int main(int, char** argv) {
  const auto builds = inspect::Store(argv[3]).list();
  const auto handler = +[](int) {};
  std::signal(SIGPIPE, handler);
  std::thread([&] { session_for(argv[1]).find(builds[0].id); }).detach();
  while (access(argv[4], F_OK) != 0) usleep(1000);

  const inspect::Session session = session_for(argv[2]);
  session.find(builds[0].id);
  if (fork() == 0) {
    session.find(builds[1].id);
    session_for(argv[2]).find(builds[2].id);
    _exit(0);
  }
  int status = 1;
  wait(&status);
  session.find(builds[3].id);
  std::printf("child %d, handler %s\n", status, std::signal(SIGPIPE, SIG_DFL) == handler ? "kept" : "replaced");
  std::fflush(stdout);
  _exit(0);
}
"""


def test_a_stalled_server_holds_up_no_other_thread_and_no_child(tmp_path):
    prefix = install(tmp_path / "prefix")
    libraries = next(prefix.rglob("libinspect.a")).parent
    (tmp_path / "host.cpp").write_text(HOST)
    tool("g++", "-std=c++20", "-pthread", tmp_path / "host.cpp", f"-I{prefix}/include", f"-L{libraries}", "-linspect",
         f"-Wl,-rpath,{libraries}", "-o", tmp_path / "host")
    add(tmp_path / "store", "--index-only", *(HOMES / name for name in ("linked", "greet", "split", "../pdb/till.exe")))

    done, ports = threading.Event(), []

    def stall(handler):
        (tmp_path / "stalled").touch()
        done.wait()

    def keeping_alive(contents):
        def reply(handler):
            ports.append(handler.client_address[1])
            handler.protocol_version = "HTTP/1.1"
            handler.reply(200, contents, Connection="keep-alive")
        return reply

    with running_server() as stalled, running_server() as healthy:
        stalled.otherwise = stall
        serve_store(healthy, tmp_path / "store")
        healthy.files = {path: keeping_alive(contents) for path, contents in healthy.files.items()}
        try:
            said = tool(tmp_path / "host", stalled.url, healthy.url, tmp_path / "store", tmp_path / "stalled",
                        env=dict(os.environ, XDG_CACHE_HOME=str(tmp_path / "cache"), no_proxy="*"))
        finally:
            done.set()
    assert said == "child 0, handler kept\n"
    # The parent keeps its connection, and the child does not use it.
    assert ports[0] == ports[-1] and len(set(ports)) == 3
