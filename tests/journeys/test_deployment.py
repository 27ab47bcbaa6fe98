"""The Compose services' own commands, without containers; and the package, outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import httpx
import tomli_w
import yaml

from tests.annotators import Person
from tests.factories import model_study_data
from tests.servers import UNDRAWN, altered, listening, wait_for
from tests.support import ROOT, unavailable

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def main_job(site, model, start_serving=lambda: None):
    data = model_study_data(model, strengths=["soft"]) | {"language": "it", "evaluation": {"raters": 1, "gold": []}}
    data["sources"] = {"texts": [f"Il ponte numero {i} è stato costruito dagli abitanti." for i in range(6)]}
    (site.home / "s.toml").write_text(tomli_w.dumps(data))
    site.run("create", "s.toml", "--no-model-check")
    site.run("generate", "tiny")
    start_serving()
    visitor = Person(site.run("publish", "tiny").stdout.splitlines()[-1]).start().finish()
    assert visitor.page.title == "Grazie"
    assert httpx.get(f"{site.url}/static/site.css").status_code == 200
    site.run("export", "tiny", "--out", "out")
    assert len((site.home / "out/ratings.csv").read_text().splitlines()) == 13


def test_lasting_services_have_health_checks_and_only_the_site_is_published():
    assert [name for name, service in SERVICES.items() if "healthcheck" not in service] == ["migrate"]
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert published == {"web": ["127.0.0.1:8000:8000"], "proxy": ["80:80", "443:443"]}


def test_the_compose_commands_run_a_study_on_postgresql_and_redis(tmp_path, redis, tiny_model, new_site):
    site = new_site(postgres=True, migrated=False)
    site.env["CELERY_BROKER_URL"] = redis.url
    outside = site.env | {"UGLDSTUDY_HOME": str(tmp_path / "another-disk")}
    site.env |= {"PORT": str(site.port), "GUNICORN_CMD_ARGS": f"--bind 127.0.0.1:{site.port}"}

    def start(name, *arguments):
        """As a module, so that it can be forked."""
        assert Path(sys.prefix, "bin", name).exists()
        return site.start(*arguments, program=[sys.executable] if name == "python" else [sys.executable, "-m", name])

    def healthy(name):
        return start(*SERVICES[name]["healthcheck"]["test"][1:]).wait() == 0

    assert start(*SERVICES["migrate"]["command"]).wait() == 0
    names = ("web", "worker", "periodic")
    assert not any(map(healthy, names))
    running = [start(*SERVICES[name]["command"]) for name in names]
    wait_for(lambda: listening(site.port) and site.count("generation_workerstatus"))  # cheaper than their own checks
    for name in names:
        wait_for(lambda name=name: healthy(name))
    site.env, site.program = outside, altered(UNDRAWN)
    main_job(site, tiny_model)
    assert [process.poll() for process in running] == [None] * 3
    assert "tiny: a001 answered the last page" in running[0].output()
    assert "attempt 1: write for tiny" in running[1].output()


def test_caddy_is_given_the_address_without_the_slash_that_it_refuses(tmp_path):
    """Not the real one: some versions add a root certificate to the machine's trust store when they start."""
    (tmp_path / "caddy").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "caddy").chmod(0o755)
    settings = {"UGLDSTUDY_URL": "https://study.example.org//", "PATH": f"{tmp_path}:{os.defpath}"}
    command = [part.replace("$$", "$") for part in SERVICES["proxy"]["command"]]
    given = subprocess.check_output(command, env=SERVICES["proxy"]["environment"] | settings, text=True)
    assert given == "reverse-proxy --to web:8000 --from https://study.example.org\n"


def test_behind_a_proxy_that_ends_tls(site):
    site.env["UGLDSTUDY_URL"] = "https://study.example.org"
    password = site.run("account", "ada").stdout.split()[-1]
    site.without_a_worker().serve("serve", "--port", site.port)
    headers = {"Host": "study.example.org", "Origin": "https://study.example.org"}
    assert httpx.get(f"{site.url}/login/", headers=headers).headers["Location"] == "https://study.example.org/login/"

    headers["X-Forwarded-Proto"] = "https"
    page = httpx.get(f"{site.url}/login/", headers=headers)
    assert "Secure" in page.headers["Set-Cookie"]
    token = page.headers["Set-Cookie"].split(";")[0].split("=")[1]

    def log_in(password, forwarded_for):
        form = {"username": "ada", "password": password, "csrfmiddlewaretoken": token}
        own = {"Cookie": f"csrftoken={token}", "X-Forwarded-For": forwarded_for}
        return httpx.post(f"{site.url}/login/", data=form, headers=headers | own).status_code

    # A stranger is throttled whatever address they claim, and does not lock the researcher out.
    assert [log_in("guess", f"192.0.2.{i}, 198.51.100.7") for i in range(5)] == [200] * 4 + [429]
    assert log_in(password, "192.0.2.1") == 302


def install(target, requirement):
    """Returns the files that arrived."""
    options = ["-q", "--no-deps", "--no-build-isolation", "--no-compile", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, requirement], check=True)
    return {path.relative_to(target) for path in target.rglob("*") if path.is_file()}


def test_a_package_installed_from_git_lacks_no_committed_file(tmp_path):
    if not (ROOT / ".git").exists():
        unavailable("this is not a git checkout")
    listing = ["git", "ls-tree", "-r", "--name-only", "HEAD", "ugldstudy", "annotation", "generation", "templates"]
    committed = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    expected = {Path("ugldstudy", name) if name.startswith("templates/") else Path(name) for name in committed}
    assert install(tmp_path, f"git+{ROOT.as_uri()}") >= expected | {Path("bin/ugldstudy")}


def test_an_installed_package_runs_the_main_job(new_site, tmp_path, tiny_model):
    site, target = new_site(migrated=False), tmp_path / "installed"
    install(target, ROOT)  # by way of a wheel
    plain = site.env
    site.env, site.program = plain | {"PYTHONPATH": str(target)}, [sys.executable, target / "bin/ugldstudy"]
    assert len(site.run("inspect", "sources", target / "ugldstudy/demo/demo.toml").stdout.splitlines()) == 16

    site.env = plain  # so that the other commands can fork
    start = f"import sys; sys.path.insert(0, {str(target)!r}); from ugldstudy.cli import main; main()"
    site.program = [sys.executable, "-c", start]
    where = "import annotation as a, generation as g, ugldstudy.settings as s; print(a, g, s.TEMPLATES)"
    assert site.run("shell", "-v0", "-c", where).stdout.count(str(target)) == 3
    stamp = "from ugldstudy.studies.stamps import program_stamp; print(program_stamp())"
    of_checkout = new_site("checkout").run("shell", "-v0", "-c", stamp).stdout
    assert site.run("shell", "-v0", "-c", stamp).stdout == of_checkout, "a worker may be installed in either way"
    main_job(site, tiny_model, site.serve)
