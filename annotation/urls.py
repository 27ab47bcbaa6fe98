from django.urls import path

from annotation.views import entry, panel, questionnaire, withdrawal

app_name = "annotator"


urlpatterns = [
    path("s/<slug:token>/", entry.enter, name="enter"),
    path("p/<slug:token>/", panel.personal, name="personal"),
    path("a/<slug:token>/", questionnaire.resume, name="resume"),
    path("a/<slug:token>/<int:number>/", questionnaire.page, name="page"),
    path("a/<slug:token>/start/<int:number>/", questionnaire.intro, name="intro"),
    path("a/<slug:token>/comment/", questionnaire.comment, name="comment"),
    path("a/<slug:token>/done/", questionnaire.done, name="done"),
    path("a/<slug:token>/withdraw/", withdrawal.withdraw, name="withdraw"),
]
