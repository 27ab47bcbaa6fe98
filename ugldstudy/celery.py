import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ugldstudy.settings")

app = Celery("ugldstudy", include=["generation.tasks.celery_worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # for the site's other threads
