"""Publishing as a browser does, from a page that was opened."""

from tests.annotators import Page


def press_publish(client, opened, **form):
    path = opened.request["PATH_INFO"]
    return client.post(path, Page(path, opened.text, opened.status_code).hidden | form, follow=True)
