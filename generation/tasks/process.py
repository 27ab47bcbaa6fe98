"""Making a worker's process fit to run models. The site imports the worker, and must never load torch."""

import ctypes
import gc
import os
import platform
from functools import cache
from importlib import import_module

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


@cache
def prepare_process() -> None:
    avoid_page_faults()
    # The libraries make half a million objects that last for good. Searching those for garbage takes seconds.
    gc.disable()
    try:
        import_module("generation.tasks.writer")
    finally:
        gc.freeze()
        gc.enable()


def avoid_page_faults() -> None:
    """Each step frees its tensors. Memory that goes back to Linux must be mapped and cleared again for the next."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch then asks for huge pages
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        if mallopt(M_MMAP_THRESHOLD, 2**28):  # an old glibc refuses this much, and is best left as it is
            mallopt(M_TRIM_THRESHOLD, 2**29)
