"""The doctor, and workers that are asked for a GPU, on a machine that has none."""

import os
from io import StringIO

import pytest
import torch
from django.core.management import call_command

from generation.errors import UserError
from generation.models import WorkerStatus
from generation.tasks.worker import Worker
from tests.factories import make_study, model_study_data
from tests.servers import free_port


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """Puts an nvidia-smi that reports a version on the path, beside a PyTorch that cannot use the GPU."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if k != "CUDA_VISIBLE_DEVICES"})
    os.environ["PATH"] = str(tmp_path)

    def install(version, cuda):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {version}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setattr(torch.version, "cuda", cuda)

    return install


def findings(*arguments):
    """Each line's verdict and text by its name, and whether the command failed."""
    out, failed = StringIO(), False
    try:
        call_command("doctor", *arguments, stdout=out)
    except UserError:
        failed = True
    return {
        name: f"{verdict} {text}"
        for verdict, name, text in (line.split(None, 2) for line in out.getvalue().splitlines())
    }, failed


@pytest.mark.parametrize(
    ("version", "cuda", "gpu", "reason"),
    [
        (None, None, "7", "No NVIDIA driver answers"),
        ("580.95.05", None, "0", "built without CUDA"),
        ("550.54.15", "13.0", "0", "version 550.54.15, and this PyTorch needs 580 or later"),
        ("580.95.05", "13.0", "7", 'CUDA_VISIBLE_DEVICES="7"'),
        (None, None, "-1", "takes a number from 0"),
    ],
)
def test_a_worker_that_was_asked_for_a_gpu_fails_without_it(transactional_db, driver, version, cuda, gpu, reason):
    if version:
        driver(version, cuda)
    with pytest.raises(UserError, match=reason):
        call_command("worker", f"--gpu={gpu}", "--until-empty")


@pytest.mark.parametrize("visible", ["", "2,3"])
def test_a_worker_keeps_to_the_gpus_that_a_scheduler_gave_it(transactional_db, driver, visible):
    os.environ["CUDA_VISIBLE_DEVICES"] = visible
    with pytest.raises(UserError, match="leaves no GPU 2"):
        call_command("worker", "--gpu=2", "--until-empty")


@pytest.mark.parametrize(
    ("visible", "expected"), [({}, ["1", "PCI_BUS_ID"]), ({"CUDA_VISIBLE_DEVICES": "2,3"}, ["3", None])]
)
def test_gpus_count_as_in_nvidia_smi_unless_a_scheduler_has_counted_them(transactional_db, driver, visible, expected):
    os.environ.pop("CUDA_DEVICE_ORDER", None)
    os.environ |= visible
    with pytest.raises(UserError, match="No NVIDIA driver"):
        call_command("worker", "--gpu=1", "--until-empty")
    assert [os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")] == expected


def test_an_idle_worker_shows_its_device_and_warns_of_an_unused_gpu(transactional_db, driver, caplog):
    driver("550.54.15", "13.0")
    worker = Worker()
    worker.find_device()
    worker.drain()
    assert "but the CPU is used. The NVIDIA driver is version 550.54.15" in caplog.text
    assert findings()[0]["workers"] == f"ok {WorkerStatus.objects.get().name} on cpu."


def test_a_sound_installation_passes(live_server, settings, redis, tiny_model, driver):
    make_study(model_study_data(tiny_model))
    settings.CELERY_BROKER_URL, settings.PUBLIC_URL, settings.PUBLIC_URL_GIVEN = redis.url, live_server.url, True
    Worker().drain()
    found, failed = findings()
    assert list(found) == ["devices", "driver", "database", "workers", "model", "broker", "address"]
    assert not failed, found
    assert found["model"].startswith(f"ok {tiny_model} opens")


def test_each_problem_comes_with_its_remedy(transactional_db, settings, driver, tmp_path):
    driver("550.54.15", "13.0")
    settings.CELERY_BROKER_URL = f"redis://:secret@127.0.0.1:{free_port()}/0"
    settings.PUBLIC_URL, settings.PUBLIC_URL_GIVEN = f"http://127.0.0.1:{free_port()}", True
    found, failed = findings("--model", str(tmp_path))
    remedies = {
        "devices": "Update the driver",
        "workers": "ugldstudy worker",
        "model": "HF_TOKEN",
        "broker": "Start Redis",
        "address": "Start the site",
    }
    assert failed
    assert [name for name, finding in found.items() if finding.startswith("PROBLEM")] == list(remedies)
    assert [name for name, remedy in remedies.items() if remedy not in found[name]] == []
    assert "secret" not in str(found)


def test_without_the_database_the_other_checks_still_run(site):
    site.env["DATABASE_URL"] = f"postgres://nobody:secret@127.0.0.1:{free_port()}/none"
    lines = site.run("doctor", ok=False).stdout.splitlines()
    assert lines[2].startswith("PROBLEM  database")
    assert "address" in lines[-1]
