"""What `doctor` checks. Each check returns what it found, or raises a `UserError` that gives the remedy."""

import httpx
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from kombu.exceptions import KombuError
from redis import RedisError

from generation.errors import UserError
from generation.tasks.progress import live_workers
from ugldstudy.celery import app
from ugldstudy.server.database import prepare_database

PATIENCE_SECONDS = 5


def check_devices() -> str:
    import torch

    from generation.decoding.hardware import driver_version, require_gpus
    from generation.decoding.model import best_device

    if best_device() == "mps":
        return f"Apple's GPU, with PyTorch {torch.__version__}."
    if best_device() == "cpu" and not driver_version():
        return f"The CPU, with PyTorch {torch.__version__}. Models of billions of parameters need a GPU."
    cards = [
        f"{gpu}: {name}, {torch.cuda.mem_get_info(gpu)[0] / 2**30:.0f} GiB free"
        for gpu, name in enumerate(require_gpus(max(1, torch.cuda.device_count())))
    ]
    return f"{'; '.join(cards)}; with PyTorch {torch.__version__}."


def check_driver() -> str:
    from generation.decoding.hardware import driver_version

    if version := driver_version():
        return f"NVIDIA {version}."
    return "No NVIDIA driver answers. For such a GPU install one, or in a container the NVIDIA Container Toolkit."


def check_database() -> str:
    try:
        prepare_database()
    except (DatabaseError, OSError) as error:
        reason = str(error).strip().splitlines()[0]
        raise UserError(f"{reason}. Check DATABASE_URL and that its server runs, or the data folder.") from None
    return f"{connection.display_name}, {connection.settings_dict['NAME']}."


def check_model(location: str, revision: str = "") -> str:
    from generation.decoding.chat import chat_turn
    from generation.decoding.model import describe_model

    info = describe_model(location, revision)
    if info.tokenizer.chat_template:
        chat_turn(info.tokenizer, "Hello")
    return f"{location} opens, at revision {info.revision}. Its weights were not loaded."


def check_broker() -> str:
    if not settings.CELERY_BROKER_URL:
        return "None is set, so workers poll the database."
    impatient = {"socket_timeout": PATIENCE_SECONDS, "socket_connect_timeout": PATIENCE_SECONDS}
    try:
        with app.connection_for_write(settings.CELERY_BROKER_URL, transport_options=impatient) as broker:
            broker.ensure_connection(max_retries=0)
            return f"{broker.as_uri()} answers."
    except (KombuError, RedisError, OSError, KeyError, ValueError) as error:  # the last two for a malformed address
        raise UserError(f"{str(error).rstrip('.')}. Start Redis, or correct or unset CELERY_BROKER_URL.") from None


def check_workers() -> str:
    workers = [f"{worker.name} on {worker.device or 'a device not chosen yet'}" for worker in live_workers()]
    if not workers and settings.CELERY_BROKER_URL:
        raise UserError("None is running. Start one with: ugldstudy worker")
    return f"{'; '.join(workers)}." if workers else "None is running; serve and generate bring their own."


def check_address() -> str:
    if not settings.PUBLIC_URL_GIVEN:
        return "None is set, so links work on this machine only. For annotators, set UGLDSTUDY_URL."
    remedy = "Start the site, and check UGLDSTUDY_URL and the proxy or tunnel that leads to it."
    try:
        reply = httpx.get(f"{settings.PUBLIC_URL}/health", timeout=PATIENCE_SECONDS)
    except httpx.HTTPError as error:
        raise UserError(f"{settings.PUBLIC_URL} does not answer: {str(error).rstrip('.')}. {remedy}") from None
    if '"database": "ok"' not in reply.text:
        raise UserError(f"{settings.PUBLIC_URL} is not a healthy site (status {reply.status_code}). {remedy}")
    return f"{settings.PUBLIC_URL} answers."
