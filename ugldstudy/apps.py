from django.apps import AppConfig
from django.contrib.auth import get_user_model


class ProjectConfig(AppConfig):
    name = "ugldstudy"

    def ready(self) -> None:
        import ugldstudy.accounts.passwords  # connects its signal
        import ugldstudy.celery  # noqa: F401  # binds the shared task to our broker
        from ugldstudy.accounts.usernames import refuse_look_alike

        # On the field, it holds for our pages, the account command and Django's admin alike.
        get_user_model()._meta.get_field("username").validators.append(refuse_look_alike)
