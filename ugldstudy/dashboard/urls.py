from django.contrib.auth import views as auth
from django.urls import include, path, re_path

from ugldstudy.dashboard import studies
from ugldstudy.dashboard.accounts import administration, members, own_account
from ugldstudy.dashboard.analyze import views as analyze
from ugldstudy.dashboard.collect import amend, annotators, panel, prolific
from ugldstudy.dashboard.publish import power, preflight, rehearse, wording
from ugldstudy.dashboard.results import export, names, pairs, report
from ugldstudy.dashboard.setup import drafts, new_study, study_settings, summary, systems
from ugldstudy.dashboard.texts import clean, find_settings, generate, one_text, outputs, review, rewrite, scores, trial

study_patterns = [
    path("", summary.overview, name="overview"),
    path("settings/", study_settings.change_settings, name="settings"),
    path("systems/", systems.systems, name="systems"),
    path("study.toml", studies.download_study_file, name="study-file"),
    path("try/", trial.try_it, name="try"),
    path("try/<int:number>/", trial.try_it, name="try"),
    path("try/rewrite/", rewrite.rewrite_text, name="rewrite"),
    path("try/rewrite/<int:number>/", rewrite.rewrite_text, name="rewrite"),
    path("try/rewrite/<int:number>.<slug:kind>", rewrite.download, name="rewritten"),
    path("tune/", find_settings.find_settings, name="tune"),
    path("generate/", generate.generate, name="generate"),
    path("review/", review.review, name="review"),
    path("review/outputs/", outputs.outputs, name="outputs"),
    path("review/sources/<int:number>/", outputs.source, name="source"),
    path("review/texts/<int:number>/", one_text.one_text, name="text"),
    path("review/texts/<int:number>/<int:reference>/", one_text.one_text, name="text"),
    path("review/scored/", scores.scored_texts, name="scored"),
    path("review/trimming/", clean.trimming, name="trimming"),
    path("review/leave-out/", clean.leaving_out, name="leave-out"),
    path("review/lexicon/", outputs.lexicon, name="lexicon"),
    path("review/<slug:figure>.svg", review.figure, name="review-figure"),
    path("publish/", preflight.publish_study, name="publish"),
    path("wording/", wording.wording, name="wording"),
    path("wording.toml", wording.download_wording, name="wording-file"),
    path("preview/<int:step>/", preflight.preview, name="preview"),
    path("rehearse/", rehearse.rehearse_study, name="rehearse"),
    path("collect/", annotators.collect, name="collect"),
    path("collect/next-wave/", amend.next_wave, name="next-wave"),
    path("collect/amend/", amend.amend, name="amend"),
    path("collect/panel/", panel.change_panel, name="panel"),
    path("collect/prolific/", prolific.prolific, name="prolific"),
    path("collect/private.csv", prolific.download_private, name="private"),
    path("collect/<int:number>/", annotators.annotator, name="annotator"),
    path("results/", report.results, name="results"),
    path("results/names/", names.names, name="names"),
    path("results/pairs/", pairs.pairs, name="pairs"),
    path("results/<slug:figure>.svg", report.figure, name="results-figure"),
    path("export.zip", export.download_export, name="export"),
    path("export/", export.exporting, name="exporting"),
    path("people/", members.people, name="people"),
    path("delete/", studies.delete, name="delete"),
]

urlpatterns = [
    path("", studies.study_list, name="studies"),
    path("new/", new_study.start, name="new"),
    path("new/<int:number>/", drafts.set_up, name="setup"),
    path("new/<int:number>/delete/", drafts.discard, name="discard"),
    path("analyze/", analyze.start, name="analyze"),
    path("analyze/<int:number>/", analyze.columns, name="analyze-columns"),
    path("analyze/<int:number>/delete/", analyze.delete, name="analyze-delete"),
    path("analyze/<int:number>/<int:version>/", analyze.report, name="analyze-report"),
    path("analyze/<int:number>/<int:version>/export.zip", analyze.export, name="analyze-export"),
    path("power/", power.power, name="power"),
    re_path(r"^studies/(?P<name>[A-Za-z0-9._-]+)/", include(study_patterns)),
    path("login/", own_account.Login.as_view(), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("accounts/", administration.accounts, name="accounts"),
    path("accounts/<int:number>/", administration.account, name="account"),
    path("password/", own_account.ChangePassword.as_view(), name="password"),
    path("first-account/<slug:token>/", own_account.first_account, name="first-account"),
]
