"""The site with one more view, the rule: insert a row, redirect, render a page."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.template import engines
from django.urls import path

from ugldstudy.wsgi import application  # isort: skip  # sets Django up for the imports below

from annotation.models import Event
from ugldstudy import urls

PAGE = engines["django"].from_string(
    '<form method="post">{% csrf_token %}<p>{{ text }}</p><button>Next</button></form>'
)


def bare(request):
    if request.method == "POST":
        Event.objects.create(study_id=1, actor="bare", text=request.POST["q1-1"])
        return redirect("/bare/")
    return HttpResponse(PAGE.render({"text": "A sentence."}, request))


urls.urlpatterns.insert(0, path("bare/", bare))
__all__ = ["application"]
