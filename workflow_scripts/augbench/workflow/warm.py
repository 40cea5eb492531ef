"""Runs local jobs as forks of a process that has their libraries loaded.

Most jobs take less time than their imports. A job's own process only hands over its arguments,
environment and log, and waits. There is a server for each number of threads, as numerical
libraries read that number when they are loaded.
"""

import gc
import json
import os
import socket
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

FOLDER_VARIABLE, SERVE, SUCCESS = "AUGBENCH_WARM", "--serve", b"0"
#: Snakemake sets them for each job, but a server may load libraries before its first one.
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")]
#: A fork copies only its own thread, so a server must have no other. Importing Arrow starts one.
ONE_THREAD = {"JE_ARROW_MALLOC_CONF": "background_thread:false"}
#: torch's optimisers import its compiler, which takes longer than a small fit.
NETWORKS = ("augbench.classifiers.training", "torch._dynamo")
#: What a stage or a classifier imports only when it runs.
IMPORTS = {
    **dict.fromkeys(("bilstm", "textcnn", "consensus"), NETWORKS),
    "tfidf": ("sklearn.feature_extraction.text", "sklearn.linear_model"),
    "linear": ("scipy.optimize",),
    "mlp": ("augbench.classifiers.stacked",),
}
#: What nearly every study needs on one thread, to load while its data is being read.
AHEAD = (f"{__package__}.job", f"{__package__}.stages.train")


def start(threads: Iterable[int], environment: dict[str, str]) -> list[object]:
    """The servers end with this process, for as long as which the result must be kept."""
    import subprocess
    import tempfile

    # Elsewhere, system libraries do not survive a fork.
    if sys.platform != "linux":
        return []
    folder = tempfile.TemporaryDirectory(prefix="augbench-")
    os.environ[FOLDER_VARIABLE] = folder.name
    command = [sys.executable, "-P", "-m", "augbench.workflow", SERVE]
    servers = [
        subprocess.Popen(
            [*command, f"{folder.name}/{count}"],
            env=os.environ | environment | ONE_THREAD | dict.fromkeys(THREAD_VARIABLES, str(count)),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for count in set(threads)
    ]
    return [folder, *servers]


def hand_over(arguments: Sequence[str]) -> int | None:
    """Returns the job's exit status, or None if there is no server for it."""
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return None
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(f"{folder}/{os.environ.get('OMP_NUM_THREADS')}")
        except OSError:
            return None
        socket.send_fds(server, [b"\n"], [sys.stderr.fileno()])
        server.sendall(json.dumps([arguments, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
        return int(server.recv(1) != SUCCESS)


def serve(address: str) -> None:
    """Until standard input closes, which even a kill of the driver brings about."""
    import select
    import signal
    from contextlib import suppress
    from importlib import import_module

    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen(socket.SOMAXCONN)
    for module in AHEAD if Path(address).name == "1" else ():
        if not select.select([listener, sys.stdin], [], [], 0)[0]:
            with suppress(Exception):
                import_module(module)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client, suppress(ValueError, OSError):
            [log] = socket.recv_fds(client, 1, 1)[1]
            arguments, folder, environment = json.loads(client.makefile().readline())
            os.environ.update(environment)
            spec = json.loads(arguments[0])
            model = spec["settings"].get("grid", {}).get("classifier", {})
            own = IMPORTS.get(model.get("name", spec["stage"]), ())
            # The job meets the same fault again, and has a log to put it in.
            with suppress(Exception):
                for module in (f"{__package__}.job", f"{__package__}.stages.{spec['stage']}", *own):
                    import_module(module)
            # Finished jobs then leave no zombies.
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            # A collection in the job would otherwise copy every page that holds an object.
            gc.freeze()
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                listener.close()
                _run(client, log, folder, arguments)
            os.close(log)


def _run(client: socket.socket, log: int, folder: str, arguments: list[str]) -> None:
    import threading
    import traceback

    def end_with_client() -> None:
        client.recv(1)
        os._exit(1)

    try:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log, stream.fileno())
        os.chdir(folder)
        threading.Thread(target=end_with_client, daemon=True).start()
        from augbench.workflow.job import run

        run(*arguments)
        client.send(SUCCESS)
    except SystemExit as message:
        print(message, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)
