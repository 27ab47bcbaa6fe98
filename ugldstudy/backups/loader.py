"""Adding a backup's rows to a site that is in use.

They go in by small transactions, under studies that are hidden. One last transaction adds the accounts and shows the
studies, so until then nobody can reach any part of them.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.db import Error as DatabaseError
from django.db import IntegrityError, connection, transaction

from annotation.models import Assignment, Page, Panelist, Protocol
from annotation.removal import stand_in
from generation.bulk import delete_in_turns, in_turns
from generation.errors import UserError
from generation.models import Study
from ugldstudy.accounts.usernames import find_account
from ugldstudy.server.database import alone

Rows = Iterable[dict[str, Any]]

HELD_BACK = {Study: "name", Assignment: "token", Panelist: "token"}  # what leads to a row from outside


def add_studies(names: list[str], tables: Mapping[str, Rows]) -> None:
    """`tables` has each model's rows under its label, parents first."""
    models = {apps.get_model(label): rows for label, rows in tables.items()}
    with alone("restore"):
        _check_names(names)
        delete_in_turns(Study.with_hidden.filter(hidden=True))  # among them may be these very studies
        loader = _Loader()
        try:
            for model, rows in models.items():
                if not _needs_accounts(model):
                    for batch in in_turns(rows):
                        loader.load(model, batch)
            with transaction.atomic():
                _check_names(names)
                for model in filter(_needs_accounts, models):
                    loader.load(model, models[model])
                loader.reveal()
        except BaseException as error:
            with suppress(DatabaseError):  # what stays is hidden, and a worker clears it away
                delete_in_turns(Study.with_hidden.filter(hidden=True, pk__in=loader.new_ids[Study].values()))
            if isinstance(error, IntegrityError):
                reason = "The backup is damaged, or one of its studies is here already under another name."
                raise UserError(f"{reason} Nothing was restored.") from None
            raise


def _check_names(names: list[str]) -> None:
    if not (taken := list(Study.objects.filter(name__in=names).order_by("name").values_list("name", flat=True))):
        return
    advice = "To see the backup's version, restore it into another data folder (UGLDSTUDY_HOME)."
    if missing := [name for name in names if name not in taken]:
        advice = f"To restore only what is missing here, add: {' '.join(f'--study {name}' for name in missing)}"
    raise UserError(f'A study named "{taken[0]}" exists already. Nothing was restored. {advice}')


def _check_link(prolific_id: str) -> None:
    if prolific_id and (linked := Protocol.objects.filter(prolific_id__iexact=prolific_id).first()):
        raise UserError(
            f'A study in the backup is linked to the Prolific study {prolific_id}, and so is "{linked.study.name}" '
            "here. Nothing was restored. Unlink that one first."
        )


def _needs_accounts(model: Any) -> bool:
    return model is User or any(field.related_model is User for field in model._meta.fields)


class _Loader:
    def __init__(self) -> None:
        self.new_ids: dict[Any, dict[int, int]] = {model: {} for model in apps.get_models()}
        self.held_back: dict[Any, list[tuple[str, str]]] = {model: [] for model in HELD_BACK}

    def load(self, model: Any, rows: Rows) -> None:
        relations = [field for field in model._meta.fields if field.is_relation]
        parents = {field.attname: self.new_ids[field.related_model] for field in relations}
        if model is User:
            rows = self._new_accounts(list(rows))
        fresh = {}
        for row in rows:
            old_id = row.pop("id")
            row |= {name: ids[row[name]] for name, ids in parents.items() if row.get(name) is not None}
            for item in row.get("items", []):  # an assignment names its pages by their ids
                item[1] = self.new_ids[Page][item[1]] if item[0] == "rated" else item[1]
            if model is Study:
                row["hidden"] = True
            if model is Protocol:
                _check_link(row["prolific_id"])
            if column := HELD_BACK.get(model):
                true_value, row[column] = row[column], stand_in()
                self.held_back[model].append((true_value, row[column]))
            fresh[old_id] = model(**row)
        model._base_manager.bulk_create(fresh.values())
        self.new_ids[model] |= {old_id: record.pk for old_id, record in fresh.items()}

    def _new_accounts(self, rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """Those that the site lacks. An administrator may have deleted them, and so decides whether they can log in."""
        site_has_accounts, spellings = User.objects.exists(), {row["username"] for row in rows}
        for row in rows:
            known = find_account(row["username"])
            # An older site may have had both Ed and ed, who must not become one person.
            if known and (known.username == row["username"] or known.username not in spellings):
                self.new_ids[User][row["id"]] = known.pk
                spellings.add(known.username)
            elif site_has_accounts:
                yield row | {"is_active": False, "is_superuser": False, "is_staff": False}
            else:
                yield row

    def reveal(self) -> None:
        with connection.cursor() as cursor:  # bulk_update would take a minute over the largest study's tokens
            for model, column in HELD_BACK.items():
                change = f"UPDATE {model._meta.db_table} SET {column} = %s WHERE {column} = %s"
                cursor.executemany(change, self.held_back[model])
        Study.with_hidden.filter(pk__in=self.new_ids[Study].values()).update(hidden=False)
