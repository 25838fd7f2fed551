"""Keep a server's memory level, however often it reloads its store."""

import ctypes
import platform

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # From glibc's malloc.h


def return_freed_memory() -> None:
    """Have glibc give large arrays back to the system, and share one heap among threads.

    Otherwise it keeps the space of stores that a reload has replaced, and the server grows by a
    quarter. This holds for the whole process, so only the command calls it.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 1024 * 1024)
        mallopt(_M_ARENA_MAX, 1)
