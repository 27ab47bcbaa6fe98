"""Importing this spares a process the libraries' slow set-up. None of the product is changed."""

import atexit
import gc
import os
import pickle
import shutil
import ssl
import tempfile
from functools import cache
from pathlib import Path

from django.contrib.auth.hashers import PBKDF2PasswordHasher
from filelock import FileLock
from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamDictionaryFactory, StreamMap

if "UGLDSTUDY_TEST_SCRATCH" not in os.environ:  # the first process makes it for all that it starts
    os.environ["UGLDSTUDY_TEST_SCRATCH"] = tempfile.mkdtemp(prefix="ugldstudy-scratch-")
    atexit.register(shutil.rmtree, os.environ["UGLDSTUDY_TEST_SCRATCH"], ignore_errors=True)


def _indexed_once(_, language):
    """Indexing a language's dictionary takes a second, and checking a text's language may need five."""
    path = Path(os.environ["UGLDSTUDY_TEST_SCRATCH"], language)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            path.with_suffix(".part").write_bytes(pickle.dumps(StreamMap(language)))
            path.with_suffix(".part").rename(path)  # tests kill processes
    return pickle.loads(path.read_bytes())


StreamDictionaryFactory._get_dictionary_uncached = _indexed_once
PBKDF2PasswordHasher.iterations = 1000
ssl.create_default_context = cache(ssl.create_default_context)  # httpx reads every certificate for each client
gc.set_threshold(100_000)  # importing torch and SciPy is otherwise a fifth garbage collection
