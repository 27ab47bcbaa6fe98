from django.contrib import admin
from django.db import Error as DatabaseError
from django.http import HttpRequest, JsonResponse
from django.urls import include, path

from generation.tasks.progress import live_workers


def health(request: HttpRequest) -> JsonResponse:
    """Healthy means that annotators can work, which takes the database and nothing else."""
    try:
        return JsonResponse({"database": "ok", "workers": live_workers().count()})
    except DatabaseError:
        return JsonResponse({"database": "unreachable"}, status=503)


urlpatterns = [
    path("", include("annotation.urls")),
    path("", include("ugldstudy.dashboard.urls")),
    path("health", health, name="health"),
    path("admin/", admin.site.urls),
]

handler400 = "ugldstudy.server.error_pages.bad_request"
handler403 = "ugldstudy.server.error_pages.forbidden"
handler404 = "ugldstudy.server.error_pages.not_found"
handler500 = "ugldstudy.server.error_pages.server_error"
