import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

# What reading a damaged zip raises. RuntimeError answers a password, and an unknown way of packing.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, ValueError, RuntimeError)
# After any of these, CUDA's documentation says, every later call fails until the process is started again.
_CUDA_IS_LOST = (
    *("an illegal memory access", "an illegal instruction", "misaligned address", "unspecified launch failure"),
    *("the launch timed out", "device-side assert", "hardware stack error", "invalid program counter"),
    *("operation not supported on global/shared address space", "uncorrectable ECC error"),
    "CUBLAS_STATUS_EXECUTION_FAILED",  # how cuBLAS reports one of the above
)


class UserError(Exception):
    """A mistake that the user can mend. Its message names the cause and the remedy.

    `settings` are paths such as "models.2.name": the setting to mend, and then any that it conflicts with.
    """

    def __init__(self, message: str, *settings: str) -> None:
        super().__init__(message)
        self.message, self.settings = message, settings
        self.others: Sequence[UserError] = ()  # found at the same time


class DeviceLost(BaseException):
    """Only a new process can use the GPU. Like Ctrl-C this passes every handler, up to `cli.main`, which restarts."""


def is_device_lost(error: Exception) -> bool:
    return isinstance(error, RuntimeError) and any(text in str(error) for text in _CUDA_IS_LOST)


@contextmanager
def concerning(setting: str) -> Iterator[None]:
    """Ties a mistake inside to a setting, unless it names its own, so that a form can show it at that field."""
    try:
        yield
    except UserError as error:
        error.settings = error.settings or (setting,)
        raise


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them all when none is near."""
    names = {name.casefold(): name for name in known}
    if nearest := get_close_matches(wrong.casefold(), names, n=1):
        return f'Did you mean "{names[nearest[0]]}"?'
    return f"Choose from: {', '.join(names.values())}." if names else ""
