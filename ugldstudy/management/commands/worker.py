import argparse
import logging
import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import psutil
from django.conf import settings
from django.core.management.base import CommandParser

from generation.errors import DeviceLost, UserError
from generation.tasks.celery_worker import device_lost, worker
from generation.tasks.progress import live_workers
from ugldstudy.celery import app
from ugldstudy.management import base

POLL_SECONDS = 0.5


class Command(base.Command):
    help = "Run one more worker. Start one for each GPU."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--gpu", metavar="N[,N…]", help="use these GPUs or fail; a large model may span them")
        parser.add_argument("--each-gpu", action="store_true", help="start a worker on every GPU")
        parser.add_argument(
            "--until-empty", action="store_true", help="stop when no work is left, as a batch job should"
        )
        parser.add_argument("--check", action="store_true", help="only check that this host has a live worker")
        parser.add_argument("--embedded", type=int, nargs="?", const=os.getppid(), help=argparse.SUPPRESS)

    def handle(
        self, gpu: str | None, each_gpu: bool, until_empty: bool, embedded: int | None, check: bool, **_: Any
    ) -> None:
        if check:
            if not live_workers().filter(name__startswith=f"{socket.gethostname()}:").exists():
                raise UserError("No worker on this host has reported lately.")
            return None
        if each_gpu:
            return _run_on_each_gpu(["--until-empty"] if until_empty else [])
        if embedded:
            _yield_to_the_site(embedded)  # and leave torch unloaded until there is work
        else:
            logging.getLogger("generation").setLevel(logging.INFO)
            worker.find_device(0 if gpu is None else _see_only(str(gpu)))
        try:
            if until_empty:
                worker.poll(POLL_SECONDS, until_empty=True)
            elif settings.CELERY_BROKER_URL:
                app.worker_main(
                    ["--quiet", "worker", "--without-mingle", "--without-gossip", f"--hostname={os.getpid()}@%h"]
                )
            else:
                worker.poll(POLL_SECONDS)
        finally:
            worker.retire()
            if device_lost.is_set():
                raise DeviceLost
        return None


def _see_only(gpus: str) -> int:
    """Hides every other GPU from this process, and returns how many were asked for."""
    if not re.fullmatch(r"\d+(,\d+)*", gpus):
        raise UserError(f'--gpu takes a number from 0, or several, as in 0,1; not "{gpus}".')
    numbers = sorted({int(number) for number in gpus.split(",")})
    chosen = [str(number) for number in numbers]
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:  # a scheduler may have set it
        given = visible.split(",") if visible else []
        if numbers[-1] >= len(given):
            raise UserError(f'CUDA_VISIBLE_DEVICES="{visible}" leaves no GPU {numbers[-1]}. Its GPUs count from 0.')
        chosen = [given[number] for number in numbers]
    else:
        os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"  # as nvidia-smi counts; CUDA itself puts the fastest first
    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(chosen)
    return len(chosen)


def _yield_to_the_site(pid: int) -> None:
    """Annotators get the processor first, and the worker stops when the site does."""
    if hasattr(os, "nice"):
        os.nice(10)

    def watch() -> None:
        # Not by a pipe: on Windows, a thread that waits on standard input can deadlock the import of NumPy and SciPy.
        with suppress(psutil.NoSuchProcess):
            site = psutil.Process(pid)
            while site.is_running() and site.status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_SECONDS)
        worker.stopping.set()

    threading.Thread(target=watch, daemon=True).start()


def _run_on_each_gpu(options: list[str]) -> None:
    import torch

    from generation.decoding.hardware import require_gpus

    if not (count := torch.cuda.device_count()):
        require_gpus()  # which says why there is none
    command = [sys.executable, "-m", "ugldstudy", "worker", *options, "--gpu"]
    children = [subprocess.Popen([*command, str(gpu)]) for gpu in range(count)]
    try:
        # One that fails ends them all, so that whatever supervises this command starts them afresh.
        while any(child.poll() is None for child in children) and not any(child.poll() for child in children):
            time.sleep(1)
        if any(child.poll() for child in children):
            raise UserError("A GPU's worker stopped; its messages are above.")
    finally:
        for child in children:
            child.terminate()
            child.wait()
