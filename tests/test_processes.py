"""How the program ends when it is stopped, loses its reader or runs out of memory."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor

import pytest

import roughcut as rc
from roughcut.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")

# The program with one more command, whose body each test gives. Typer takes the command's name from its function.
PROGRAM = """
import os, signal, sys, time
from roughcut._core.files import atomic_file
from roughcut.cli.app import app, start
from roughcut.cli.output import tell

@app.command()
def trial():
{body}

start()
"""


def trial(folder, body, **streams):
    code = PROGRAM.format(body=body)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    return subprocess.run([sys.executable, "-c", code, "trial"], cwd=folder, env=buffered, timeout=60, **streams)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", -15), ("SIGHUP", -1)])
def test_a_signal_leaves_no_draft_and_the_old_file(tmp_path, name, status):
    (tmp_path / "rows.csv").write_text("old")
    body = f"""
    with atomic_file("rows.csv") as file:
        file.write(b"new")
        signal.raise_signal(signal.{name})"""
    # Tests that run under nohup or in the background would pass the signal on as ignored.
    done = trial(tmp_path, body, preexec_fn=lambda: signal.signal(getattr(signal, name), signal.SIG_DFL))
    assert (done.returncode, done.stderr.strip()) == (status, b"")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"rows.csv": "old"}


def test_a_signal_leaves_no_copy_of_piped_rows(tmp_path):
    command = [sys.executable, "-m", "roughcut", "convert", "-", str(tmp_path / "rows.csv")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        process.stdin.write(b"1,2\n" * 500_000)  # More than a pipe holds, so the copying has begun when this returns.
        process.stdin.flush()
        assert any(path.is_file() for path in tmp_path.rglob("*"))
        process.terminate()
    assert (process.returncode, list(tmp_path.iterdir())) == (-15, [])


def test_a_signal_ends_the_workers_too(tmp_path):
    body = """
    import multiprocessing
    multiprocessing.get_context("spawn").Process(target=time.sleep, args=[100]).start()
    signal.raise_signal(signal.SIGTERM)"""
    # A worker that lived on would hold the output open, and this call would time out.
    assert trial(tmp_path, body).returncode == -15


def test_a_signal_that_lands_in_a_finaliser_still_stops_the_run(tmp_path):
    body = """
    type("Doomed", (), {"__del__": lambda self: signal.raise_signal(signal.SIGTERM)})()
    time.sleep(100)"""
    done = trial(tmp_path, body)
    assert (done.returncode, done.stderr) == (-15, b"")


def test_a_run_under_nohup_outlives_its_terminal(tmp_path):
    body = "    signal.raise_signal(signal.SIGHUP); print('alive')"
    done = trial(tmp_path, body, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert (done.returncode, done.stdout) == (0, b"alive\n")


@pytest.mark.parametrize("size", [10, 1_000_000])
def test_a_closed_pipe_ends_quietly(tmp_path, closed_pipe, size):
    done = trial(tmp_path, f"    print('x' * {size})", stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_work_goes_on_when_nobody_reads_the_notes(tmp_path, closed_pipe):
    for streams in ({"stderr": closed_pipe}, {"preexec_fn": lambda: os.close(2)}):
        done = trial(tmp_path, "    tell('a note'); print('a result')", **streams)
        assert (done.returncode, done.stdout) == (0, b"a result\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_behind_the_output_is_one_error(tmp_path):
    with open("/dev/full", "wb") as full:
        done = trial(tmp_path, "    print('x')", stdout=full)
    assert (done.returncode, done.stderr) == (1, b"Error: [Errno 28] No space left on device.\n")


def blamed_on_the_file():
    error = rc.RoughcutError("The file is damaged.")
    error.__context__ = MemoryError()
    return error


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(errno.ENOMEM, "No room"),
        ImportError("libarrow.so: failed to map segment from shared object"),
        RuntimeError("can't start new thread"),
        BrokenExecutor("The exit codes of the workers are {SIGKILL(-9)}"),
        blamed_on_the_file(),
    ],
)
def test_a_lack_of_memory_gets_one_line(error, monkeypatch, capsys):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr("roughcut.workflows.demo.load_diabetes", fail)
    with pytest.raises(SystemExit, match="1"):
        main(["demo"])
    assert capsys.readouterr().err.startswith("Error: Out of memory.")
