from django.apps import AppConfig


class ProjectConfig(AppConfig):
    name = "ugldstudy"

    def ready(self) -> None:
        import ugldstudy.accounts.passwords  # connects its signal
        import ugldstudy.celery  # noqa: F401  # binds the shared task to our broker
