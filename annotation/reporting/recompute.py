"""Recomputes the report's figures from the ratings beside it, and says whether results.json agrees.

python recompute.py [comparisons | systems | looks]

It prints a line of JSON for each result, and needs statsmodels, with its NumPy and SciPy. This file is copied into
every export, and shares no code with the program that made the export.
"""

import csv
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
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


def fluent(text: Text) -> bool:
    return 2 * sum(row["answer"] == "yes" for row in text) > len(text)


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


def _verdict(low: float | None, high: float | None, margin: float) -> str:
    if low is None or high is None:
        return "inconclusive"
    return "preserved" if low > -margin else "worse" if high < 0 else "inconclusive"


def _standard_error(sides: list[list[Text]], signs: list[int]) -> tuple[float, float]:
    """With its degrees of freedom, by Henderson's first method: pairs, raters and their cells are random effects."""
    rows = [row for side in sides for text in side for row in text]
    system = np.repeat(range(len(sides)), [sum(map(len, side)) for side in sides])
    pairs, values = len(sides[0]), np.array([_score(row) for row in rows])
    weight = np.array([1 / len(text) / pairs for side in sides for text in side for _ in text])
    weights = [weight * (system == s) for s in range(len(sides))]
    members = []  # for each grouping, [group, row]
    for columns in (["pair"], ["annotator"], ["pair", "annotator"]):
        group = np.unique([repr([row[column] for column in columns]) for row in rows], return_inverse=True)[1]
        members.append(sparse.csr_array((np.ones(len(rows)), (group, range(len(rows))))))

    means = np.array([_means(side) for side in sides])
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
            total += signs[a] * signs[b] * np.cov(means[a], means[b])[0, 1] / pairs
        else:
            total += signs[a] * signs[b] * mixture @ observed
            from_raters += signs[a] * signs[b] * mixture[1:].sum() * observed[1]
    total = max(total, np.var(signs @ means, ddof=1) / pairs)
    if total < 1e-15:
        return 0.0, pairs - 1

    rater_df = 1.0
    if panels := [shares for w in weights if np.count_nonzero(shares := members[1] @ w) > 1]:
        own = [max(1, (p @ (1 - p)) ** 2 / ((p * (1 - p)) ** 2).sum() - 1) for p in panels]
        blend = sum(p * np.sqrt(p @ p / df) for p, df in zip(panels, own, strict=True))
        rater_df = sum(p @ p for p in panels) ** 2 / np.sum(blend**2)
    df = total**2 / (from_raters**2 / rater_df + (total - from_raters) ** 2 / (pairs - 1))
    return np.sqrt(total), np.clip(df, 1, pairs - 1)


def _estimate(sides: list[list[Text]], bounds: list[float], level: float) -> list[Any]:
    """One system's mean, or the second's minus the first's, and the interval that allows for raters."""
    signs = [-1, 1][-len(sides) :]
    values = signs @ np.array([_means(side) for side in sides])
    mean, pairs = values.mean(), len(values)
    if pairs < 2:
        return [mean, None, None]
    se, df = _standard_error(sides, signs)
    t = stats.t.ppf((1 + level) / 2, df)
    if bounds != [0, 1]:
        limits = bounds if len(sides) == 1 else (bounds[0] - bounds[1], bounds[1] - bounds[0])
        return [mean, *np.clip(mean + np.array([-t, t]) * max(se, 2 / (pairs + 4)), *limits)]
    size = np.abs(values).mean()
    trials = pairs * (pairs * (size - mean**2) + 1) / ((pairs * se) ** 2 + 1)
    if len(sides) == 2:
        return [mean, *_tango(trials * (size + mean) / 2, trials * (size - mean) / 2, trials, t)]
    return [mean, *sorted(np.roots([trials + t**2, -2 * trials * mean - t**2, trials * mean**2]).real)]  # Wilson's


def _compare(rows: list[Row], contrast: Figures, question: str, level: float = 0.95) -> Figures:
    kind, bounds, margin = PLAN["questions"][question]
    systems = contrast["reference"], contrast["candidate"]
    if kind == "preference" and any(row["system"] not in systems for row in rows):  # only this match-up's votes
        votes = _group((row for row in rows if row["system"] in systems), "pair", "annotator").values()
        rows = [row for vote in votes if len({row["system"] for row in vote}) == 2 for row in vote]
    texts = _group(rows, "pair", "system")
    names = [pair for (pair,) in _group(rows, "pair") if all((pair, system) in texts for system in systems)]
    sides = [[texts[name, system] for name in names] for system in systems]
    figures: Figures = {"name": contrast["name"], "question": question, "n_pairs": len(names)}
    if not names:
        return figures
    before, after = map(_means, sides)
    if kind != "preference":
        mean, low, high = _estimate(sides, bounds, level)
        figures |= {"mean_difference": mean, "mean_ci_low": low, "mean_ci_high": high}
        figures["mean_verdict"] = _verdict(low, high, margin)
    if kind in ("scale", "slider"):
        return figures | {"mean_baseline": before.mean(), "mean_treatment": after.mean()}

    won = before > after, after > before
    if kind == "yes_no":
        won = np.array([fluent(text) for text in sides[0]]), np.array([fluent(text) for text in sides[1]])
    gained, lost = int((won[1] & ~won[0]).sum()), int((won[0] & ~won[1]).sum())
    low, high = _tango(gained, lost, len(names), stats.norm.ppf((1 + level) / 2))
    figures |= {"rate_baseline": won[0].mean(), "rate_treatment": won[1].mean(), "ci_low": low, "ci_high": high}
    figures |= {"treatment_only": gained, "baseline_only": lost}
    figures["p_exact"] = float(mcnemar([[0, gained], [lost, 0]], exact=True).pvalue)
    if kind == "yes_no":
        figures |= {"share_baseline": before.mean(), "share_treatment": after.mean()}
        figures |= _kappas_by_position(sides) | {"verdict": _verdict(low, high, margin)}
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


def _critical_value(shares: list[float], last: bool) -> float:
    """Of the latest look, when 0.025 t² may be spent by the time a share t of the pairs is done."""

    def excess(z: float, now: float, step: float, error: float) -> float:
        return going @ stats.norm.sf(z * np.sqrt(now), totals, step) - error

    totals, going, before, spent, z = np.zeros(1), np.ones(1), 0.0, 0.0, np.inf
    for look, share in enumerate(shares, 1):
        now = max(share, before + 0.005)
        allowed = 0.025 if last and look == len(shares) else 0.025 * min(now, 1) ** 2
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
        for number, planned, last in contrast["looks"]:
            read = [(page["pair"], page["annotator"]) for page in counted[str(number), comparison]]
            rows = {q: [row for page in read for row in pages[comparison, q, *page]] for q in PLAN["questions"]}
            deciding = next(iter(rows))
            shares.append(_compare(rows[deciding], contrast, deciding)["n_pairs"] / planned)
            critical = _critical_value(shares, last)
            for question, own in rows.items():
                figures = _compare(own, contrast, question, 2 * stats.norm.cdf(critical) - 1)
                yield figures | {"look": number, "critical_value": critical}


def _comparisons(ratings: list[Row], looks: list[Figures]) -> Iterator[Figures]:
    """A study in waves shows a look's figures or, between looks, today's with no verdict."""
    rated = _group(ratings, "comparison", "question")
    recorded = {(look["name"], look["question"], look["look"]): look for look in looks}
    for contrast, question in product(PLAN["contrasts"], PLAN["questions"]):
        figures = recorded.get((contrast["name"], question, contrast["look_shown"]))
        figures = figures or _compare(rated[contrast["comparison"], question], contrast, question)
        if contrast["between_looks"]:
            figures |= {key: None for key in ("verdict", "mean_verdict") if key in figures}
        if figures["n_pairs"]:
            yield figures


def _systems(ratings: list[Row]) -> Iterator[Figures]:
    grouped = [row | {"group": PLAN["groups"][row["comparison"]]} for row in ratings]
    for (question, group), rows in _group(grouped, "question", "group").items():
        kind, bounds, _ = PLAN["questions"][question]
        strengths = _bradley_terry(rows) if kind == "preference" else {}
        for (system,), own in _group(rows, "system").items():
            texts = list(_group(own, "pair").values())
            mean, low, high = _estimate([texts], [0, 1] if kind == "preference" else bounds, 0.95)
            name = f"{group}: {system}" if group and len(set(PLAN["groups"].values())) > 1 else system
            figures = {"name": name, "question": question, "n_texts": len(texts)}
            figures |= {"mean": mean, "ci_low": low, "ci_high": high} | strengths.get(system, {})
            if kind == "yes_no":
                yes = sum(map(fluent, texts))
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
    figures, size = {}, Counter(vote[0]["pair"] for vote in votes)
    for i, system in enumerate(systems):
        # A strength's error is the sum of the votes' pulls, written here as a mean over sources.
        pulled = zip(votes, pulls[i] * np.array([size[vote[0]["pair"]] for vote in votes]) * len(size), strict=True)
        texts = list(_group((vote[0] | {"answer": str(pull)} for vote, pull in pulled), "pair").values())
        se, df = _standard_error([texts], [1]) if len(texts) > 1 else (0, 1)
        reach = max(stats.norm.ppf(0.975) * np.sqrt(covariance[i, i]), stats.t.ppf(0.975, df) * se)
        low, high = strengths[i] - reach, strengths[i] + reach
        figures[system] = {"strength": strengths[i], "strength_low": low, "strength_high": high}
    return figures


def _differences(found: list[Figures], reported: list[Figures]) -> Iterator[str]:
    def key(figures: Figures) -> tuple:
        return figures["name"], figures["question"], figures.get("look")

    ours = {key(figures): figures for figures in found}
    for entry in (entry for entry in reported if entry.get("n_pairs") or entry.get("n_texts")):
        label = ", ".join(str(part) for part in key(entry) if part)
        if key(entry) not in ours:
            yield f"{label}: the ratings give no such result"
        for name, value in ours.get(key(entry), {}).items():
            numbers = isinstance(value, float) and entry[name] is not None
            if not (np.isclose(value, entry[name], rtol=1e-3, atol=1e-4) if numbers else value == entry[name]):
                yield f"{label}: {name} is {value} here, and {entry[name]} in results.json"


def main() -> None:
    ratings = _read("ratings.csv")
    looks = list(_looks(ratings))
    found = {"comparisons": list(_comparisons(ratings, looks)), "systems": list(_systems(ratings)), "looks": looks}
    wanted = sys.argv[1] if len(sys.argv) > 1 else "comparisons"
    if wanted not in found:
        sys.exit(__doc__)
    mark = {"simulated": ratings[0]["simulated"]} if ratings and "simulated" in ratings[0] else {}
    for figures in found[wanted]:
        print(json.dumps(figures | mark))

    if (results := Path(__file__).with_name("results.json")).exists():
        reported = json.loads(results.read_text(encoding="utf-8"))
        reported["looks"] = [entry for look in reported["looks"] for entry in look["comparisons"]]
        differences = [line for part, own in found.items() for line in _differences(own, reported[part])]
        counts = ", ".join(f"{part} ({len(own)})" for part, own in found.items())
        print("\n".join(differences) or f"results.json agrees on all {counts}.", file=sys.stderr)


if __name__ == "__main__":
    main()
