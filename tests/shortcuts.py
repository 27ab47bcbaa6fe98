"""Importing this spares a process the libraries' slow set-up. None of the product is changed."""

import gc
import pickle
import ssl
from functools import cache
from pathlib import Path

import simplemma
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from filelock import FileLock
from simplemma.strategies.dictionaries import (
    LOW_MEMORY_DICTIONARY_FACTORY,
    DefaultDictionaryFactory,
    StreamDictionaryFactory,
)

DICTIONARIES = Path(__file__).resolve().parent.parent / ".simplemma_cache" / simplemma.__version__


def _keep_decoded(factory):
    """Decoding a language's dictionary takes a second, and checking a text's language may need five."""
    decode = factory._get_dictionary_uncached

    def load(self, language):
        path = DICTIONARIES / f"{factory.__name__}-{language}"
        with FileLock(f"{path}.lock"):
            if not path.exists():
                path.with_suffix(".part").write_bytes(pickle.dumps(decode(self, language)))
                path.with_suffix(".part").rename(path)  # whole or not at all, since tests kill processes
        return pickle.loads(path.read_bytes())

    factory._get_dictionary_uncached = load


def empty_figure(_, kinds):
    """For a test to put in place of `figures._render`, which takes most of an export's time."""
    return dict.fromkeys(kinds, b"<svg/>")


_keep_decoded(DefaultDictionaryFactory)
_keep_decoded(StreamDictionaryFactory)
LOW_MEMORY_DICTIONARY_FACTORY.__init__()  # it had bound the old method
PBKDF2PasswordHasher.iterations = 1000
ssl.create_default_context = cache(ssl.create_default_context)  # httpx reads every certificate for each client
gc.set_threshold(100_000)  # importing torch and SciPy is otherwise a fifth garbage collection
