"""Starting Python in a process of its own without waiting for its imports.

A command spends seconds on importing libraries, and a tenth of that on its work. So one process imports them, and each
command is forked from it. None of the product is imported before the fork: a command reads its own environment and
settings, and has its own signals and exit status, as if it had been started afresh.
"""

import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys

LIBRARIES = [
    *("celery.app.base", "celery.bin.celery", "celery.apps.worker", "kombu.transport.redis"),
    *("django.contrib.admin", "django.core.management.commands.migrate", "django.test", "environ", "psycopg"),
    *("matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg", "matplotlib.figure"),
    *("statsmodels.stats.contingency_tables", "statsmodels.stats.inter_rater", "statsmodels.stats.proportion"),
    *("httpx", "markdown_it", "openpyxl", "pydantic.main", "pytest", "rich.progress", "waitress", "wordfreq"),
    *("django.db.backends.sqlite3.base", "django.db.models.sql.compiler", "pydantic.fields", "sentencex", "simplemma"),
]
MODEL_LIBRARIES = ["transformers.models.llama.modeling_llama", "transformers.models.auto.tokenization_auto"]
# Python or a library may read any other variable as it starts, so a change to one needs a new interpreter.
READ_AFTER_THE_FORK = ("UGLDSTUDY_", "DJANGO_", "DATABASE_URL", "CELERY_BROKER_URL", "GUNICORN_", "PORT")


def launch(command, env, cwd, stdout, stderr, *, fork):
    """Starts a command as the leader of a new process group. Its output is appended to the two files."""
    changed = {name for name, _ in env.items() ^ os.environ.items()} - {"PYTEST_CURRENT_TEST"}
    is_python = command[:2] in ([sys.executable, "-m"], [sys.executable, "-c"])
    if fork and is_python and all(name.startswith(READ_AFTER_THE_FORK) for name in changed):
        return _Forked(command, env, cwd, stdout, stderr)
    with stdout.open("a") as out, stderr.open("a") as err:
        return subprocess.Popen(
            command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
        )


class _Forked:
    """Behaves as `subprocess.Popen` does."""

    def __init__(self, command, env, cwd, stdout, stderr):
        context = multiprocessing.get_context("forkserver")
        # The first fork decides. A run that has not needed torch by then is spared it, and a benchmark the shortcuts.
        shortcuts = ["tests.shortcuts"] if "tests.shortcuts" in sys.modules else []
        context.set_forkserver_preload(shortcuts + LIBRARIES + (MODEL_LIBRARIES if "torch" in sys.modules else []))
        stdout.touch()
        stderr.touch()
        self._process = context.Process(target=_become, args=[command, env, cwd, stdout, stderr])
        self._process.start()
        self.args, self.pid = command, self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _become(command, env, cwd, stdout, stderr):
    gc.freeze()  # a collection would copy every page that is shared with the parent
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    _, option, target, *arguments = command
    sys.argv = [option, *arguments]
    if option == "-m":
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    else:
        exec(target, {"__name__": "__main__"})
