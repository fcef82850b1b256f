"""Crashes, hangs, limits, interruptions and progress."""

import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from airfiles import function, library
from batch_support import children, files_of, read_json, tree, wait_for, write


@pytest.fixture
def start(airlift):
    """Starts a run, and stops its one worker on its first task: the function `slow`."""
    started = []

    def start_run(*arguments, **options):
        write("a.metallib", library([function("quick"), function("slow", steps=2500)]))
        command = [airlift.path, "a.metallib", "-o", "out", "-j1", "--report", "r.json", *arguments]
        process = subprocess.Popen(command, **{"stderr": subprocess.DEVNULL, **options})
        started.append(process)
        (worker,) = wait_for(lambda: children(process))
        wait_for(lambda: os.readlink(f"/proc/{worker}/fd/2").startswith("/memfd:"))
        os.kill(worker, signal.SIGSTOP)
        return process, worker

    yield start_run
    for process in started:
        process.kill()
        process.wait()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def assert_only_slow_failed(process, message):
    assert process.wait() == 70
    quick, slow = read_json("r.json")["functions"]
    assert (quick["status"], slow["status"]) == ("compiled", "failed")
    assert message in slow["refusal"]["message"]
    assert list(tree("out/a.metallib")) == files_of("quick")


def test_a_crash_costs_one_function(start):
    process, worker = start("--cache", "cache")
    os.kill(worker, signal.SIGKILL)
    assert_only_slow_failed(process, "crashed (Killed)")
    assert len(list(Path("cache").rglob("*.entry"))) == 1


def test_a_hang_meets_the_time_limit(start):
    process, _ = start("--time-limit", "2")
    assert_only_slow_failed(process, "more than 2 s")


@pytest.mark.release
def test_the_memory_limit(rows):
    write("a.metallib", library([function("large", steps=30000)]))
    (row,) = rows("a.metallib", "--memory-limit", "1M", expect=(3, 70))
    assert "more than 1 MiB" in row["refusal"]["message"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_parent(start, number):
    process, worker = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    process.send_signal(number)
    assert process.wait() == -number
    wait_for(lambda: not is_running(worker))
    assert tree("out") == {}


def test_a_signal_that_was_ignored_stays_so(start):
    process, worker = start(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    process.send_signal(signal.SIGHUP)
    os.kill(worker, signal.SIGKILL)
    assert_only_slow_failed(process, "crashed")


def test_a_terminal_gets_progress_and_a_summary(start):
    terminal, line = pty.openpty()
    process, _ = start("--time-limit", "1", stderr=line, env={**os.environ, "TERM": "xterm"})
    process.wait()
    os.write(line, b"end")
    shown = ""
    while not shown.endswith("end"):
        shown += os.read(terminal, 65536).decode()
    assert "1 of 2 functions, 1 not compiled, about 0:0" in shown
    assert shown.endswith("airlift: 1 compiled, 1 failed\r\nend")
    os.close(terminal)
    os.close(line)


@pytest.mark.parametrize("tokens", [b"", b"ab"])
@pytest.mark.parametrize("form", ["pipe", "fifo"])
def test_the_jobserver_sets_the_workers_and_gets_its_tokens_back(airlift, form, tokens):
    write("a.metallib", library([function(f"k{index}", steps=2500) for index in range(5)]))
    os.mkfifo("fifo")
    fifo = os.open("fifo", os.O_RDWR | os.O_NONBLOCK)
    os.write(fifo, tokens)
    server = f"{fifo},{fifo}" if form == "pipe" else "fifo:fifo"

    with subprocess.Popen(
        [airlift.path, "a.metallib", "-o", "out"],
        env={**os.environ, "MAKEFLAGS": f" -j9 --jobserver-auth={server}"},
        pass_fds=[fifo],
    ) as process:
        wait_for(lambda: len(children(process)) > len(tokens))
        wait_for(lambda: "poll" in Path(f"/proc/{process.pid}/wchan").read_text())
        workers = len(children(process))
        process.terminate()

    assert workers == len(tokens) + 1
    os.write(fifo, b"+")
    assert sorted(os.read(fifo, 100)) == sorted(tokens + b"+")
    os.close(fifo)


def test_a_jobserver_that_was_not_passed_on_is_no_obstacle(rows):
    write("a.metallib", library([function("j"), function("k")]))
    assert len(rows("a.metallib", env={"MAKEFLAGS": "-j2 --jobserver-auth=98,99"})) == 2
