"""Threads, signals, forks, pickles and the end of the interpreter. Timeouts only catch hangs."""

import os
import pickle
import signal
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client

import haliotis

TIMEOUT = 120
ENDLESS = "spin([-1] * 9, fuel='100h'"


def test_ctrl_c_ends_a_call_and_the_function_still_works(python):
    # A shell's background job inherits an ignored SIGINT, for which Python installs no handler.
    process = python(
        "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"try:\n    {ENDLESS}, progress=True)\nexcept KeyboardInterrupt:\n    print(spin([5]))"
    )
    assert process.stderr.read(1)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=TIMEOUT)[0] == b"[5]\n"
    assert process.returncode == 0


def test_other_threads_run_during_a_call_and_the_interpreter_exits_cleanly(python, program):
    script = f"""
import pickle, sys, threading, time
threading.Thread(target=lambda: {ENDLESS}), daemon=True).start()
stream = pickle.loads(sys.stdin.buffer.read()).stream(count=10**12, chunk_size=9)
next(stream)
time.sleep(0.3)
print("still here")"""
    process = python(script, stdin=subprocess.PIPE)
    assert process.communicate(pickle.dumps(program), TIMEOUT) == (b"still here\n", b"")
    assert process.returncode == 0


def test_a_long_call_shows_progress_in_a_terminal_and_a_notebook_only(python):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    python(ENDLESS + ")", stderr=theirs)
    notebook = python(f"import sys\nsys.modules['ipykernel'] = sys\n{ENDLESS})")
    log = python(f"import signal\nsignal.alarm(2)\n{ENDLESS})")
    os.close(theirs)
    for descriptor in (ours, notebook.stderr.fileno()):
        shown = b""
        while b"0/9" not in shown:
            more = os.read(descriptor, 1000)
            assert more, shown
            shown += more
    os.close(ours)
    assert log.communicate(timeout=TIMEOUT) == (b"", b"")


def test_use_after_fork_is_an_error_but_a_pickled_copy_works(python):
    process = python("""
import os, pickle, sys, warnings
warnings.simplefilter("ignore")
spin([1] * 99)
if os.fork() == 0:
    try:
        spin([1])
    except RuntimeError as error:
        print("forked" in str(error), pickle.loads(pickle.dumps(spin))([2]))
    del spin
    sys.exit()
print(os.wait()[1], spin([3]))""")
    assert process.communicate(timeout=TIMEOUT) == (b"True [2]\n0 [3]\n", b"")


def test_threads_share_a_function(function):
    spin = function("spin")
    with ThreadPoolExecutor(4) as threads:
        batches = np.arange(40_000).reshape(40, -1) % 997
        assert np.array_equal(list(threads.map(spin, batches)), batches)


def test_dask_workers_need_no_compiler(function, program, monkeypatch):
    risky = function("risky")
    look_up = function("look_up", setup="set_up", setup_arguments=[[10, 20, 30], 2])
    for variable in ("PATH", "HALIOTIS_CLANG"):
        monkeypatch.setenv(variable, "/nowhere")
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        parts = client.gather(client.map(look_up, [np.array([0, 1]), np.array([2])]))
        assert np.concatenate(parts).tolist() == [40, 50, 60]
        frame = client.submit(program.run, ["{a}"], table={"a": [1, 2]}).result(TIMEOUT)
        assert frame["stdout"].tolist() == ["1 ", "2 "]
        with pytest.raises(haliotis.JobError) as raised:
            client.submit(risky, [1, 0]).result(TIMEOUT)
        assert (raised.value.index, raised.value.backtrace[0].function) == (1, "divide")
