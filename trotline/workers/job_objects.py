"""On Windows, a job object holds a process and its descendants, even those whose parent has gone.

The system ends them all when the job's handle is closed, which also happens if this process is killed.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import wintypes

assert sys.platform == "win32"

SUSPENDED = 0x4
"""With this creation flag, a process cannot start another before it is in the job."""

_EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000
_PROCESS_TERMINATE, _PROCESS_SET_QUOTA, _THREAD_SUSPEND_RESUME = 0x1, 0x100, 0x2
_SNAPSHOT_OF_THREADS = 0x4

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
for _name in ("CreateJobObjectW", "CreateToolhelp32Snapshot", "OpenProcess", "OpenThread"):
    getattr(_kernel32, _name).restype = ctypes.c_ssize_t


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (("basic", _BasicLimits), ("io", ctypes.c_uint64 * 6), ("memory", ctypes.c_size_t * 4))


class _ThreadEntry(ctypes.Structure):
    _fields_ = (
        ("size", wintypes.DWORD),
        ("usage", wintypes.DWORD),
        ("id", wintypes.DWORD),
        ("pid", wintypes.DWORD),
        ("rest", wintypes.DWORD * 3),
    )


@contextmanager
def job_of(pid: int) -> Iterator[None]:
    """Puts a suspended process in a job, and lets it run until the block ends. It may raise `OSError`."""
    with _closing(_kernel32.CreateJobObjectW(None, None)) as job:
        # No process may break away, or every one that Node or a venv's launcher starts would do so.
        limits = _ExtendedLimits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE))
        size = ctypes.sizeof(limits)
        _checked(_kernel32.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), size))
        with _closing(_kernel32.OpenProcess(_PROCESS_TERMINATE | _PROCESS_SET_QUOTA, False, pid)) as process:
            _checked(_kernel32.AssignProcessToJobObject(job, process))
        for number in _threads_of(pid):
            with _closing(_kernel32.OpenThread(_THREAD_SUSPEND_RESUME, False, number)) as thread:
                _checked(_kernel32.ResumeThread(thread) != -1)
        yield


def _threads_of(pid: int) -> list[int]:
    """`subprocess` closes the first thread's handle, so that thread has to be looked for."""
    found, entry = [], _ThreadEntry(ctypes.sizeof(_ThreadEntry))
    with _closing(_kernel32.CreateToolhelp32Snapshot(_SNAPSHOT_OF_THREADS, 0)) as snapshot:
        has_entry = _checked(_kernel32.Thread32First(snapshot, ctypes.byref(entry)))
        while has_entry:
            if entry.pid == pid:
                found.append(entry.id)
            has_entry = _kernel32.Thread32Next(snapshot, ctypes.byref(entry))
    return found


@contextmanager
def _closing(number: int) -> Iterator[wintypes.HANDLE]:
    handle = wintypes.HANDLE(_checked(number))
    try:
        yield handle
    finally:
        _kernel32.CloseHandle(handle)


def _checked(result: int) -> int:
    if result in (0, -1):
        raise ctypes.WinError(ctypes.get_last_error())
    return result
