"""Recomputes the report's figures from the ratings beside it, and says whether results.json agrees.

python recompute.py [comparisons | claims | systems | looks | other_attempts | pooled | marks | mark_agreement]

It prints a line of JSON for each result, and exits with 1 if results.json differs. It needs statsmodels, with its NumPy
and SciPy. This file is copied into every export, and shares no code with the program that made the export.
"""

import csv
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, sparse, special, stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.inter_rater import fleiss_kappa
from statsmodels.stats.proportion import proportion_confint

# What was to be compared, and by which margins. The export fills it in; it holds no result.
PLAN: dict[str, Any] = {}
SCORES = {"no": 0.0, "yes": 1.0, "worse": 0.0, "tie": 0.5, "better": 1.0}
# Of several attempts, the latest of the highest rank stands.
STANDING = {"preserved": 1, "better": 1, "worse": 2, "no_gain": 2}
# A look that an earlier release recorded has no degrees of freedom. Its intervals were worked out in another way.
RESTS_ON_DF = re.compile(r"df|(mean_|others_)?(ci_low|ci_high|verdict)|others_difference|identical_pairs|survives_.*")

Row = dict[str, str]
Text = list[Row]  # the rows about one text
Figures = dict[str, Any]


def _read(name: str) -> list[Row]:
    """Without the apostrophes that keep a spreadsheet from running a cell."""
    with Path(__file__).with_name(name).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [{key: cell[1:] if re.match(r"'+\s*[=+\-@]", cell) else cell for key, cell in row.items()} for row in rows]


def _group(rows: Iterable[Row], *columns: str) -> dict[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return groups


def _score(row: Row) -> float:
    return SCORES[row["answer"]] if row["answer"] in SCORES else float(row["answer"])


def _means(texts: Iterable[Text]) -> np.ndarray:
    return np.array([sum(map(_score, text)) / len(text) for text in texts])


def _majorities(texts: list[Text], good: str | None) -> np.ndarray:
    """Whether each is judged yes. A tie counts as the bad answer."""
    return np.array([2 * sum(row["answer"] == "yes" for row in text) + (good == "no") > len(text) for text in texts])


def _cluster(row: Row) -> str:
    """Pairs that share a source are one."""
    return f"cluster {row['cluster']}" if row.get("cluster") else row["pair"]


def kappa(texts: list[Text], position: str) -> float | None:
    if any(len({row["position"] for row in text}) > 1 for text in texts):
        return None
    shown = [text for text in texts if text[0]["position"] == position]
    sizes = Counter(len(text) for text in shown if len(text) > 1)
    raters = max(sizes, key=lambda size: (sizes[size], size), default=0)
    yes = [sum(row["answer"] == "yes" for row in text) for text in shown if len(text) == raters]
    if raters < 2 or sum(yes) in (0, raters * len(yes)):
        return None
    return float(fleiss_kappa([[count, raters - count] for count in yes]))


def _tango(gained: float, lost: float, pairs: float, critical: float) -> list[float]:
    def statistic(delta: float) -> float:
        b = (2 * pairs - gained + lost) * delta - gained - lost
        likeliest = (np.sqrt(max(0, b**2 + 8 * pairs * lost * delta * (1 - delta))) - b) / (4 * pairs)
        return (gained - lost - pairs * delta) / np.sqrt(max(1e-300, pairs * (2 * likeliest + delta * (1 - delta))))

    limits = []
    for edge in (-1, 1):
        inside, outside = (gained - lost) / pairs, float(edge)
        for _ in range(40):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if abs(statistic(middle)) < critical else (inside, middle)
        limits.append(outside)
    return limits


def _verdict(low: float | None, high: float | None, rule: Figures, attentive: bool) -> str | None:
    if rule["goal"] == "describe" or not rule["good"]:
        return None
    if low is None or high is None:
        return "inconclusive"
    if rule["good"] in ("low", "no"):
        low, high = -high, -low
    if rule["goal"] == "better":
        found = "better" if low > 0 else "worse" if high < 0 else "no_gain" if high < rule["margin"] else "inconclusive"
    else:
        found = "preserved" if low > -rule["margin"] else "worse" if high < 0 else "inconclusive"
    return found if attentive or found == "worse" else "inconclusive"


def _standard_error(sides: list[list[Text]], signs: list[int]) -> tuple[float, float]:
    """With its degrees of freedom, by Henderson's first method: sources, raters and their cells are random effects."""
    rows = [row for side in sides for text in side for row in text]
    system = np.repeat(range(len(sides)), [sum(map(len, side)) for side in sides])
    pairs, values = len(sides[0]), np.array([_score(row) for row in rows])
    weight = np.array([1 / len(text) / len(side) for side in sides for text in side for _ in text])
    weights = [weight * (system == s) for s in range(len(sides))]
    members = []  # for each grouping, [group, row]
    for part in (slice(0, 1), slice(1, 2), slice(0, 2)):
        group = np.unique([repr([_cluster(row), row["annotator"]][part]) for row in rows], return_inverse=True)[1]
        members.append(sparse.csr_array((np.ones(len(rows)), (group, range(len(rows))))))

    clusters = members[0].shape[0]
    deviations = np.array([members[0] @ (w * (values - w @ values)) for w in weights])
    between = deviations @ deviations.T * clusters / (clusters - 1)
    total = from_raters = 0.0
    for (a, u), (b, v) in product(enumerate(weights), repeat=2):
        observed, expected = np.zeros(3), np.zeros((3, 3))
        wanted = np.array([(effect @ u) @ (effect @ v) for effect in members])
        for k, groups in enumerate(members):
            size = np.sqrt((groups @ u) * (groups @ v))
            scale = (size > 0) / np.maximum(size, 1e-300)
            observed[k] = scale @ ((groups @ (u * (values - u @ values))) * (groups @ (v * (values - v @ values))))
            for j, effect in enumerate(members):
                of_u, of_v = (groups @ sparse.diags_array(w) @ effect.T for w in (u, v))
                centring = (groups @ v) * (of_u @ (effect @ v)) + (groups @ u) * (of_v @ (effect @ u))
                expected[k, j] = scale @ ((of_u * of_v).sum(axis=1) - centring) + size.sum() * wanted[j]
        mixture = wanted @ np.linalg.pinv(expected, rcond=1e-9)
        if np.abs(mixture @ expected - wanted).max() > 1e-6 / pairs:  # one rater: the t-test is all there is
            total += signs[a] * signs[b] * between[a, b]
        else:
            total += signs[a] * signs[b] * mixture @ observed
            from_raters += signs[a] * signs[b] * mixture[1:].sum() * observed[1]
    total = max(total, signs @ between @ signs)
    if total < 1e-15:
        return 0.0, clusters - 1

    rater_df = 1.0
    if panels := [shares for w in weights if np.count_nonzero(shares := members[1] @ w) > 1]:
        own = [max(1, (p @ (1 - p)) ** 2 / ((p * (1 - p)) ** 2).sum() - 1) for p in panels]
        blend = sum(p * np.sqrt(p @ p / df) for p, df in zip(panels, own, strict=True))
        rater_df = sum(p @ p for p in panels) ** 2 / np.sum(blend**2)
    df = total**2 / (from_raters**2 / rater_df + (total - from_raters) ** 2 / (clusters - 1))
    return np.sqrt(total), min(max(df, rater_df), clusters - 1)


def _estimate(sides: list[list[Text]], bounds: list[float], level: float) -> list[Any]:
    """One system's mean, or the second's minus the first's; the interval that allows for raters; its se and df."""
    signs = [-1, 1][-len(sides) :]
    values = signs @ np.array([_means(side) for side in sides])
    mean, clusters = values.mean(), len({_cluster(text[0]) for text in sides[0]})
    if clusters < 2:
        return [mean, None, None, 0.0, 0.0]
    se, df = _standard_error(sides, signs)
    t, size = stats.t.ppf((1 + level) / 2, df), np.abs(values).mean()
    trials = clusters * (clusters * (size - mean**2) + 1) / ((clusters * se) ** 2 + 1)
    if bounds != [0, 1]:
        ends = bounds if len(sides) == 1 else (bounds[0] - bounds[1], bounds[1] - bounds[0])
        limits = list(np.clip(mean + np.array([-t, t]) * max(se, 2 / (clusters + 4)), *ends))
    elif len(sides) == 2:
        limits = _tango(trials * (size + mean) / 2, trials * (size - mean) / 2, trials, t)
    else:
        limits = sorted(np.roots([trials + t**2, -2 * trials * mean - t**2, trials * mean**2]).real)  # Wilson's
    return [mean, *limits, se, float(df)]


def _compare(rows: list[Row], contrast: Figures, question: str, level: float = 0.95, attentive: bool = True) -> Figures:
    rule, systems = PLAN["questions"][question], (contrast["reference"], contrast["candidate"])
    if rule["kind"] == "preference" and any(row["system"] not in systems for row in rows):  # only this match-up's votes
        votes = _group((row for row in rows if row["system"] in systems), "pair", "annotator").values()
        rows = [row for vote in votes if len({row["system"] for row in vote}) == 2 for row in vote]
    texts = _group(rows, "pair", "system")
    names = [pair for (pair,) in _group(rows, "pair") if all((pair, system) in texts for system in systems)]

    def measure(pairs: list[str]) -> Figures:
        return _measure([[texts[name, system] for name in pairs] for system in systems], rule, level)

    figures: Figures = {"name": contrast["name"], "question": question, "n_pairs": len(names)}
    if not names:
        sides = [[text for (_, name), text in texts.items() if name == system] for system in systems]
        return figures | (_unpaired(sides, rule) if contrast["unpaired"] and all(sides) else {})
    figures |= measure(names)
    for prefix in ("", "mean_") if rule["kind"] != "preference" else ("",):
        limits = figures[f"{prefix}ci_low"], figures[f"{prefix}ci_high"]
        figures[f"{prefix}verdict"] = _verdict(*limits, rule, attentive)
    if (identical := _identical()) is not None:
        others = [name for name in names if (contrast["name"], name) not in identical]
        figures["identical_pairs"] = len(names) - len(others)
        if others and figures["identical_pairs"] >= 0.2 * len(names):
            among_others = measure(others)
            figures |= {f"others_{key}": among_others[key] for key in ("difference", "ci_low", "ci_high")}
    return figures


def _unpaired(sides: list[list[Text]], rule: Figures) -> Figures:
    change, low, high = _means(sides[1]).mean() - _means(sides[0]).mean(), None, None
    if (fewest := min(len({_cluster(text[0]) for text in side}) for side in sides)) > 1:
        (se, df), widest = _standard_error(sides, [-1, 1]), rule["bounds"][1] - rule["bounds"][0]
        reach = stats.t.ppf(0.975, min(df, fewest - 1)) * max(se, 2 / (fewest + 4))
        low, high = map(float, np.clip([change - reach, change + reach], -widest, widest))
    return {"difference": change, "ci_low": low, "ci_high": high, "verdict": _verdict(low, high, rule, True)}


@cache
def _identical() -> set[tuple[str, str]] | None:
    """Only a study's export has the texts."""
    if not Path(__file__).with_name("pairs.jsonl").exists():
        return None
    with Path(__file__).with_name("pairs.jsonl").open(encoding="utf-8") as file:
        return {(row["contrast"], row["pair"]) for row in map(json.loads, file) if row["baseline"] == row["treatment"]}


def _measure(sides: list[list[Text]], rule: Figures, level: float) -> Figures:
    kind, pairs, (before, after) = rule["kind"], len(sides[0]), map(_means, sides)
    scored = sides
    if kind == "preference":  # won or not
        scored = [
            [[r | {"answer": str(int(r["answer"] == "better"))} for r in text] for text in side] for side in sides
        ]
    mean, low, high, se, df = _estimate(scored, rule["bounds"], level)
    figures = {"difference": mean, "ci_low": low, "ci_high": high, "df": df}
    if kind != "preference":
        figures |= {"mean_difference": mean, "mean_ci_low": low, "mean_ci_high": high}
    if kind in ("scale", "slider"):
        return figures | {"mean_baseline": before.mean(), "mean_treatment": after.mean()}

    won = before > after, after > before
    if kind in ("yes_no", "marks"):
        won = _majorities(sides[0], rule["good"]), _majorities(sides[1], rule["good"])
        figures |= {"share_baseline": before.mean(), "share_treatment": after.mean()} | _kappas_by_position(sides)
    gained, lost = int((won[1] & ~won[0]).sum()), int((won[0] & ~won[1]).sum())
    low, high = _tango(gained, lost, pairs, stats.norm.ppf((1 + level) / 2))
    figures |= {"rate_baseline": won[0].mean(), "rate_treatment": won[1].mean(), "tango_low": low, "tango_high": high}
    figures |= {"treatment_only": gained, "baseline_only": lost}
    figures["p_exact"] = float(mcnemar([[0, gained], [lost, 0]], exact=True).pvalue)
    if rule["measure"] == "majority":
        figures["difference"] = (gained - lost) / pairs
    if rule["measure"] == "majority" and df:  # the counts are divided by the share's design effect
        clusters = len({_cluster(text[0]) for text in sides[0]})
        effect = max(1, max(se**2, 1 / pairs / clusters) / max(np.var(after - before, ddof=1) / pairs, 1 / pairs**2))
        t = stats.t.ppf((1 + level) / 2, df)
        figures["ci_low"], figures["ci_high"] = _tango(gained / effect, lost / effect, pairs / effect, t)
    return figures


def _kappas_by_position(sides: list[list[Text]]) -> Figures:
    """Among more than two texts on a page, the first is whichever of these two came earlier."""
    pairs = list(zip(*sides, strict=True))
    places = [{row["position"] for row in text} for pair in pairs for text in pair]
    if any(len(seen) > 1 or "" in seen for seen in places):
        return {"kappa_s1": None, "kappa_s2": None}
    ordered = [sorted(pair, key=lambda text: int(text[0]["position"])) for pair in pairs]
    texts = [[row | {"position": str(n)} for row in text] for pair in ordered for n, text in enumerate(pair, 1)]
    return {"kappa_s1": kappa(texts, "1"), "kappa_s2": kappa(texts, "2")}


def _critical_value(shares: list[float], last: bool, alpha: float) -> float:
    """Of the latest look, when alpha t² may be spent by the time a share t of the pairs is done."""

    def excess(z: float, now: float, step: float, error: float) -> float:
        return going @ stats.norm.sf(z * np.sqrt(now), totals, step) - error

    totals, going, before, spent, z = np.zeros(1), np.ones(1), 0.0, 0.0, np.inf
    for look, share in enumerate(shares, 1):
        now = max(share, before + 0.005)
        allowed = alpha if last and look == len(shares) else alpha * min(now, 1) ** 2
        if allowed > spent:
            z = optimize.brentq(excess, 0, 20, (now, np.sqrt(now - before), allowed - spent))
        edges = np.linspace(-5, z, 1501) * np.sqrt(now)
        going = np.diff(special.ndtr((edges[:, None] - totals) / np.sqrt(now - before)) @ going)
        totals, before, spent = (edges[1:] + edges[:-1]) / 2, now, allowed
    return z


def _looks(ratings: list[Row]) -> Iterator[Figures]:
    """A look counted the pages in looks.csv, even if their annotator was excluded later."""
    if not any(contrast["looks"] for contrast in PLAN["contrasts"]):
        return
    pages = _group(ratings + _read("ratings_uncounted.csv"), "comparison", "question", "pair", "annotator")
    counted = _group(_read("looks.csv"), "look", "comparison")
    for contrast in PLAN["contrasts"]:
        comparison, shares = contrast["comparison"], []
        for number, planned, last, questions in contrast["looks"]:
            read = [(page["pair"], page["annotator"]) for page in counted[str(number), comparison]]
            rows = {q: [row for page in read for row in pages[comparison, q, *page]] for q in questions}
            shares.append(_compare(rows[questions[0]], contrast, questions[0])["n_pairs"] / planned)
            critical, corrected = (_critical_value(shares, last, 0.025 / k) for k in (1, len(PLAN["contrasts"])))
            for question, own in rows.items():
                attentive = [number, 1] not in PLAN["inattentive"]
                figures = _compare(own, contrast, question, 2 * stats.norm.cdf(critical) - 1, attentive)
                if figures.get("verdict") in ("preserved", "better"):
                    wider = _compare(own, contrast, question, 2 * stats.norm.cdf(corrected) - 1)
                    figures["survives_correction"] = wider["verdict"] == figures["verdict"]
                yield figures | {"look": number, "critical_value": critical, "attempt": 1}


def _comparisons(ratings: list[Row], looks: list[Figures]) -> dict[str, list[Figures]]:
    """Each attempt has its own verdict. Waves have a look's figures or, between looks, today's with no verdict."""
    rated = _group(ratings, "comparison", "question")
    recorded = {(look["name"], look["question"], look["look"]): look for look in looks}
    found: dict[str, list[Figures]] = {"comparisons": [], "other_attempts": [], "pooled": []}
    for contrast, question in product(PLAN["contrasts"], PLAN["questions"]):
        rows, attempts = rated[contrast["comparison"], question], []
        for number in sorted({1} | {int(row.get("attempt", 1)) for row in rows}):
            own = [row for row in rows if int(row.get("attempt", 1)) == number]
            figures = _compare(own, contrast, question, attentive=[0, number] not in PLAN["inattentive"])
            if contrast["in_waves"] and number == 1:
                look = contrast["name"], question, contrast["look_shown"].get(question)
                figures = recorded.get(look) or _without_verdict(figures)
            attempts += [figures | {"attempt": number}] if "difference" in figures else []
        attempts.sort(key=lambda figures: STANDING.get(str(figures["verdict"]), 0))
        found["comparisons"] += attempts[-1:]
        found["other_attempts"] += attempts[:-1]
        found["pooled"] += [_without_verdict(_compare(rows, contrast, question))] if attempts[1:] else []
    return found


def _without_verdict(figures: Figures) -> Figures:
    return figures | {key: None for key in ("verdict", "mean_verdict") if key in figures}


def _claims(comparisons: list[Figures]) -> Iterator[Figures]:
    verdicts = {(figures["name"], figures["question"]): figures.get("verdict") for figures in comparisons}
    claimed = [question for question, rule in PLAN["questions"].items() if rule["goal"] != "describe"]
    for name in dict.fromkeys(name for name, _ in verdicts):
        found = {verdicts.get((name, question)) for question in claimed}
        holds = found and found <= {"preserved", "better"}
        yield {"name": name, "claim": "fails" if found & {"worse", "no_gain"} else "holds" if holds else "open"}


def _systems(ratings: list[Row]) -> Iterator[Figures]:
    grouped = [row | {"group": PLAN["groups"][row["comparison"]]} for row in ratings]
    for (question, group), rows in _group(grouped, "question", "group").items():
        rule = PLAN["questions"][question]
        kind = rule["kind"]
        strengths = _bradley_terry(rows) if kind == "preference" else {}
        for (system,), own in _group(rows, "system").items():
            texts = list(_group(own, "pair").values())
            mean, low, high = _estimate([texts], rule["bounds"], 0.95)[:3]
            name = f"{group}: {system}" if group and len(set(PLAN["groups"].values())) > 1 else system
            figures = {"name": name, "question": question, "n_texts": len(texts)}
            figures |= {"mean": mean, "ci_low": low, "ci_high": high} | strengths.get(system, {})
            if kind in ("yes_no", "marks"):
                yes = int(_majorities(texts, rule["good"]).sum())
                low, high = proportion_confint(yes, len(texts), method="wilson")
                figures |= {"rate": yes / len(texts), "rate_low": low, "rate_high": high}
            yield figures


def _bradley_terry(rows: list[Row]) -> dict[str, Figures]:
    """A logistic regression, with one imagined tie for each match-up. It needs three systems, all connected."""
    votes = [vote for vote in _group(rows, "comparison", "pair", "annotator").values() if len(vote) == 2]
    systems = sorted({row["system"] for vote in votes for row in vote})
    cast = np.array([[(a["system"] == s) - (b["system"] == s) for s in systems] for a, b in votes])
    if len(systems) < 3 or np.linalg.matrix_rank(cast) < len(systems) - 1:
        return {}
    match_ups = {frozenset(row["system"] for row in vote): x for vote, x in zip(votes, cast, strict=True)}
    design = np.array([*cast, *match_ups.values()])
    outcomes = np.array([_score(first) for first, _ in votes] + [0.5] * len(match_ups))
    strengths = np.zeros(len(systems))
    for _ in range(100):
        chance = special.expit(design @ strengths)
        covariance = np.linalg.pinv(design.T * (chance * (1 - chance)) @ design, rcond=1e-11)
        strengths += np.clip(covariance @ design.T @ (outcomes - chance), -1, 1)

    pulls = covariance @ cast.T * (outcomes - chance)[: len(votes)]
    figures, size = {}, Counter(_cluster(vote[0]) for vote in votes)
    for i, system in enumerate(systems):
        # A strength's error is the sum of the votes' pulls, written here as a mean over sources.
        pulled = zip(votes, pulls[i] * np.array([size[_cluster(vote[0])] for vote in votes]) * len(size), strict=True)
        pulls_as_rows = (vote[0] | {"answer": str(pull), "pair": _cluster(vote[0])} for vote, pull in pulled)
        texts = list(_group(pulls_as_rows, "pair").values())
        se, df = _standard_error([texts], [1]) if len(texts) > 1 else (0, 1)
        reach = max(stats.norm.ppf(0.975) * np.sqrt(covariance[i, i]), stats.t.ppf(0.975, df) * se)
        low, high = strengths[i] - reach, strengths[i] + reach
        figures[system] = {"strength": strengths[i], "strength_low": low, "strength_high": high}
    return figures


def _marked(ratings: list[Row]) -> dict[tuple[str, ...], tuple[list[Row], Text, list[set[int]]]]:
    """By question, comparison, pair and system: the text's words, its ratings, and the words that each marked."""
    if not (ratings := [row for row in ratings if PLAN["questions"][row["question"]]["kind"] == "marks"]):
        return {}
    text = ("comparison", "pair", "system")
    words, marks = _group(_read("words.csv"), *text), _group(_read("marks.csv"), "question", *text, "annotator")
    found = {}
    for key, rows in _group(ratings, "question", *text).items():
        places = {(word["start"], word["end"], word["word"]): place for place, word in enumerate(words[key[1:]])}
        given = [
            {places.get((m["start"], m["end"], m["marked"]), -1) for m in marks[*key, r["annotator"]]} for r in rows
        ]
        if any(-1 in own or bool(own) != (row["answer"] == "yes") for row, own in zip(rows, given, strict=True)):
            sys.exit(f"{', '.join(key)}: marks.csv does not fit ratings.csv and words.csv")
        found[key] = words[key[1:]], rows, given
    return found


def _marks(marked: dict) -> Iterator[Figures]:
    for contrast, question in product(PLAN["contrasts"], dict.fromkeys(key[0] for key in marked)):
        sides = [
            {
                key[2]: own
                for key, own in marked.items()
                if key[:2] + key[3:] == (question, contrast["comparison"], system)
            }
            for system in (contrast["reference"], contrast["candidate"])
        ]
        if not (pairs := sorted(sides[0].keys() & sides[1])):
            continue
        figures: Figures = {"name": contrast["name"], "question": question}
        for name, side in zip(("baseline", "treatment"), sides, strict=True):
            words = sum(len(side[pair][0]) for pair in pairs)
            marks = sum(np.mean([len(own) for own in side[pair][2]]) for pair in pairs)
            figures[f"per_hundred_{name}"] = 100 * marks / words if words else None
        if matched := [shares for pair in pairs if (shares := _matched_shares(*sides[1][pair]))]:
            estimate = _estimate([list(side) for side in zip(*matched, strict=True)], [0, 1], 0.95)
            figures |= dict(zip(("difference", "ci_low", "ci_high"), estimate, strict=False)) | {"texts": len(matched)}
        yield figures


def _matched_shares(words: list[Row], rows: Text, given: list[set[int]]) -> list[Text]:
    """As ratings: the share that each rater marked of the steered words' matches, and of those words."""
    matches = []
    for place, word in ((place, word) for place, word in enumerate(words) if word["steered"] == "True"):
        distances = [
            (abs(float(other["entropy"]) - float(word["entropy"])), number)
            for number, other in enumerate(words)
            if other["steered"] == "False" and (int(other["tokens"]) > 1) == (int(word["tokens"]) > 1)
        ]
        matches += [(min(distances)[1], place)] if distances and min(distances)[0] <= 0.2 else []
    return [
        [row | {"answer": str(np.mean([place in own for place in side]))} for row, own in zip(rows, given, strict=True)]
        for side in zip(*matches, strict=True)
    ]


def _mark_agreement(marked: dict) -> Iterator[Figures]:
    for question in (name for name, rule in PLAN["questions"].items() if rule["kind"] == "marks"):
        texts = [(len(words), given) for key, (words, _, given) in marked.items() if key[0] == question and given[1:]]
        units = [(sum(word in own for own in given), len(given)) for length, given in texts for word in range(length)]
        marks, values = np.sum(units or [(0, 0)], axis=0)
        differing = sum(yes * (raters - yes) / (raters - 1) for yes, raters in units)
        alpha = 1 - (values - 1) * differing / marks / (values - marks) if 0 < marks < values else None
        met = [(2 * len(a & b), len(a) + len(b)) for _, given in texts for a, b in combinations(given, 2)]
        both, either = np.sum(met or [(0, 0)], axis=0)
        yield {
            "name": "",
            "question": question,
            "words": len(units),
            "alpha": alpha,
            "f1": both / either if either else None,
        }


def _differences(found: list[Figures], reported: list[Figures]) -> Iterator[str]:
    def key(figures: Figures) -> tuple:
        return figures["name"], figures.get("question"), figures.get("look"), figures.get("attempt")

    ours, theirs = ({key(figures): figures for figures in own} for own in (found, reported))
    for place, entry in (ours | theirs).items():
        label = ", ".join(str(part) for part in place[:3] if part)
        if place not in theirs:
            yield f"{label}: results.json has no such result"
        elif place not in ours and (
            entry.get("n_pairs") or entry.get("n_texts") or entry.get("claim", "open") != "open"
        ):
            yield f"{label}: the ratings give no such result"
        for name, value in ours.get(place, {}).items():
            numbers = isinstance(value, float) and entry.get(name) is not None
            if not (np.isclose(value, entry[name], rtol=1e-3, atol=1e-4) if numbers else value == entry.get(name)):
                yield f"{label}: {name} is {value} here, and {entry.get(name)} in results.json"


def _as_recorded(looks: list[Figures], reported: list[Figures]) -> list[Figures]:
    """An earlier release's intervals and verdicts stand, so only its counts and means are checked."""
    earlier = {(old["name"], old["question"], old["look"]): old for old in reported if old["df"] is None}
    for figures in looks:
        if old := earlier.get((figures["name"], figures["question"], figures["look"])):
            kept = [name for name in figures if RESTS_ON_DF.fullmatch(name)]
            figures |= {name: old[name] for name in kept + ["difference"] * (old["kind"] == "preference")}
    return looks


def main() -> None:
    ratings, results = _read("ratings.csv"), Path(__file__).with_name("results.json")
    reported = json.loads(results.read_text(encoding="utf-8")) if results.exists() else {}
    reported["looks"] = [entry for look in reported.get("looks", []) for entry in look["comparisons"]]
    looks = _as_recorded(list(_looks(ratings)), reported["looks"])
    found = _comparisons(ratings, looks) | {"systems": list(_systems(ratings)), "looks": looks}
    found["claims"] = list(_claims(found["comparisons"]))
    marked = _marked(ratings)
    found |= {"marks": list(_marks(marked)), "mark_agreement": list(_mark_agreement(marked))}
    reported["marks"] = [entry | (entry["steering"] or {}) for entry in reported.get("marks", [])]
    reported["mark_agreement"] = [entry | {"name": ""} for entry in reported.get("mark_agreement", [])]
    wanted = sys.argv[1] if len(sys.argv) > 1 else "comparisons"
    if wanted not in found:
        sys.exit(__doc__)
    mark = {"simulated": ratings[0]["simulated"]} if ratings and "simulated" in ratings[0] else {}
    for figures in found[wanted]:
        print(json.dumps(figures | mark))

    if results.exists():
        if differences := [line for part, own in found.items() for line in _differences(own, reported[part])]:
            sys.exit("\n".join(differences))
        counts = ", ".join(f"{part} ({len(own)})" for part, own in found.items() if own)
        print(f"results.json agrees on all {counts or 'its results, of which there are none'}.", file=sys.stderr)


if __name__ == "__main__":
    main()
