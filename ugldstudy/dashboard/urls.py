from django.contrib.auth import views as auth
from django.urls import include, path, re_path

from ugldstudy.dashboard import account, collect, generate, people, planning, results, review, setup, studies

study_patterns = [
    path("", studies.overview, name="overview"),
    path("settings/", setup.change_settings, name="settings"),
    path("study.toml", studies.download_study_file, name="study-file"),
    path("try/", generate.try_it, name="try"),
    path("try/<int:number>/", generate.try_it, name="try"),
    path("generate/", generate.generate, name="generate"),
    path("review/", review.review, name="review"),
    path("review/outputs/", review.outputs, name="outputs"),
    path("review/sources/<int:number>/", review.source, name="source"),
    path("review/lexicon/", review.lexicon, name="lexicon"),
    path("review/<slug:figure>.svg", review.figure, name="review-figure"),
    path("publish/", planning.publish_study, name="publish"),
    path("preview/<int:step>/", planning.preview, name="preview"),
    path("rehearse/", planning.rehearse_study, name="rehearse"),
    path("collect/", collect.collect, name="collect"),
    path("collect/prolific/", collect.prolific, name="prolific"),
    path("collect/private.csv", collect.download_private, name="private"),
    path("collect/<int:number>/", collect.annotator, name="annotator"),
    path("results/", results.results, name="results"),
    path("results/pairs/", results.pairs, name="pairs"),
    path("results/<slug:figure>.svg", results.figure, name="results-figure"),
    path("export.zip", results.download_export, name="export"),
    path("people/", people.people, name="people"),
    path("delete/", people.delete, name="delete"),
]

urlpatterns = [
    path("", studies.study_list, name="studies"),
    path("new/", setup.start, name="new"),
    path("new/<int:number>/", setup.set_up, name="setup"),
    path("power/", planning.power, name="power"),
    re_path(r"^studies/(?P<name>[A-Za-z0-9._-]+)/", include(study_patterns)),
    path("login/", account.Login.as_view(), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("password/", account.ChangePassword.as_view(), name="password"),
    path("first-account/<slug:token>/", account.first_account, name="first-account"),
]
