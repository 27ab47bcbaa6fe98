from pathlib import Path
from typing import Any

from django.conf import settings

from annotation.design.texts import queue_scoring
from annotation.publishing.publication import publish
from annotation.rehearsal import rehearse
from annotation.simulated_people import Crowd
from generation.errors import UserError
from generation.models import Study
from ugldstudy.accounts.passwords import first_account_token, issue_password
from ugldstudy.management import base
from ugldstudy.management.commands import serve as serve_command
from ugldstudy.management.progress_bar import generate_and_wait, wait_for_task
from ugldstudy.server.embedded import listen, serve
from ugldstudy.studies.creation import check_models, load_study_file, prepare_study, store_study

STUDY_FILE = Path(__file__).parents[2] / "demo" / "demo.toml"
USERNAME = "demo"


class Command(serve_command.Command):
    help = "Make a small study with a real model, publish it and serve it."

    def handle(self, host: str, port: int | None, **_: Any) -> None:
        listener = listen(host, port)
        file, find = load_study_file(STUDY_FILE)
        study = Study.objects.filter(name=file.name).first()
        if study and not study.members.filter(user__username=USERNAME).exists():
            raise UserError(f'You have a study of your own named "{file.name}". Set UGLDSTUDY_HOME to another folder.')
        user, password = issue_password(USERNAME, administrator=first_account_token() is not None)
        if not study:
            self.say("Making the demo study. The first run downloads two small models.")
            prepared = prepare_study(file, find)
            check_models(prepared)
            study = store_study(prepared, base.ACTOR, user)
        generate_and_wait(study)
        try:
            wait_for_task(queue_scoring(study))
        except UserError as error:  # the rest of the demo does without
            self.say(str(error))
        protocol = publish(study, base.ACTOR)
        if not Study.objects.filter(rehearsal_of=study).exists():
            self.say("Rehearsing with simulated annotators, so that there is a results page to look at.")
            rehearse(study, Crowd(), base.ACTOR)
        self.print(
            f"Annotators: {protocol.link}",
            f"Researcher: {settings.PUBLIC_URL}/studies/{study.name}/",
            f"Trade-off:  {settings.PUBLIC_URL}/studies/{study.name}/review/",
            f"Username:   {USERNAME}",
            f"Password:   {password}",
        )
        self.stdout.flush()
        self.say("Press Ctrl-C to stop.")
        serve(listener)
