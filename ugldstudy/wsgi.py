import logging
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ugldstudy.settings")

application = get_wsgi_application()
_ = get_resolver().url_patterns  # the pages are imported now, so that the first visitor does not wait
logging.getLogger("annotation").setLevel(logging.INFO)  # a site says what happens; a command prints its own
