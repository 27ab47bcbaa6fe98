"""What a search for settings found, in words and as a table."""

from generation.presentation.tables import Cell, Table, number, percent
from generation.scoring.search import CONFIDENCE, Goal, Outcome, Setting
from generation.steering import SPARING, Direction, direction_of
from generation.tasks.settings_search import Finding

SURE = f"with {percent(CONFIDENCE)}% confidence"
CUT_OFF_SHARE = 0.1
TRY_SPARING = "Or search with the variant sparing, whose texts do not run on, and so often gain more."


def describe_finding(finding: Finding) -> list[str]:
    """Sentences, the answer first."""
    direction = direction_of(finding.search.variant)
    if not (proposal := finding.proposal):
        ours = [TRY_SPARING] if direction == "towards" and finding.search.variant != SPARING else []
        return [_no_setting(finding, direction), *_why_not(finding, direction), *ours]
    best = "strongest" if finding.search.goal.gain is None else "gentlest"
    moved = "rose" if direction == "towards" else "fell"
    sentences = [
        f"The {best} setting that does it is {describe_setting(proposal.setting, direction)}.",
        f"{finding.measure.capitalize()} {moved} by {number(proposal.gain.mean, 3)} (by at least "
        f"{number(proposal.gain.low, 3)}, {SURE}), when it was checked on new draws.",
    ]
    if proposal.loss:
        sentences.append(
            f"The automatic {_meaning(finding)} score changed by {number(-proposal.loss.mean, 3, '+')} "
            f"(no worse than {number(-proposal.loss.high, 3, '+')})."
        )
    if proposal.cut_off > CUT_OFF_SHARE:
        sentences.append(f"{percent(proposal.cut_off)}% of its texts were cut off at the length limit.")
    return sentences


def describe_setting(setting: Setting, direction: Direction) -> str:
    return f"tau = {setting.tau:g}, {_symbol(direction)} = {setting.intensity:g}, s = {setting.s:g}"


def _no_setting(finding: Finding, direction: Direction) -> str:
    goal = finding.search.goal
    move = "raise" if direction == "towards" else "lower"
    gain = "" if goal.gain is None else f" by {goal.gain:g}"
    loss = "" if goal.loss is None else f" for a loss of meaning of at most {goal.loss:g}"
    return f"No setting that was tried can be counted on to {move} {finding.measure}{gain}{loss}."


def _why_not(finding: Finding, direction: Direction) -> list[str]:
    goal, checked = finding.search.goal, [outcome for outcome in finding.outcomes if outcome.confirmed]
    if spoiled := [o.flagged for o in checked if o.has_the_figures(goal)]:
        return [
            f"Some have the figures, but at least {percent(min(spoiled))}% of their texts, or of the baseline's, are "
            "flagged even after trimming: cut off, say, or in another language. Read some under Try it, and mend the "
            "prompt, the model or the length limit."
        ]
    enough = [(o, o.loss) for o in checked if o.loss and o.meets(Goal(gain=goal.gain))]
    if enough:
        outcome, loss = min(enough, key=lambda both: both[1].high)
        return [
            f"{describe_setting(outcome.setting, direction)} moves it by {number(outcome.gain.mean, 3)}, but loses "
            f"{number(loss.mean, 3)} in {_meaning(finding)}, and perhaps {number(loss.high, 3)}. Accept a larger loss."
        ]
    best = max(checked, key=lambda outcome: outcome.gain.mean)
    nearest = (
        f"The nearest, {describe_setting(best.setting, direction)}, moved it by {number(best.gain.mean, 3)}, "
        f"and perhaps by only {number(best.gain.low, 3)}."
    )
    share, tokens = percent(finding.baseline_coverage), f"{finding.lexicon_tokens:,} of the {finding.vocabulary:,}"
    if direction == "towards":
        room = f"Without steering, {share}% of the words are in the lexicon, and {tokens} tokens are green already."
        return [nearest, room, "Ask for less, or start a study with a smaller lexicon or harder sources."]
    room = f"Without steering, {share}% of the words are in the lexicon, and {tokens} tokens are red."
    return [nearest, room, "Ask for less, or start a study whose sources have more of the lexicon's words."]


def finding_table(finding: Finding) -> Table:
    asked, direction = finding.search, direction_of(finding.search.variant)
    header = [
        "Tau",
        _symbol(direction).capitalize(),
        "s",
        "Gain",
        "At least",
        f"Loss of {_meaning(finding)}",
        "At most",
    ]
    title = f"Settings tried, gentlest first: {asked.model}, {asked.task}, {asked.decoding}, {asked.variant}"
    table = Table(title, [*header, "Cut %", "Flagged %", "Draws"], labels=3)
    for outcome in finding.outcomes:
        table.add(*(Cell(text, strong=outcome == finding.proposal and not i) for i, text in enumerate(_row(outcome))))
    table.notes = [
        f"On {finding.sources} sources, against a baseline with the same random numbers. Gain: in {finding.measure}, "
        f"the wanted way. The loss is an automatic score. Each bound holds {SURE}. Flagged: after trimming, or "
        "the baseline's share if that is larger. A first look is rough; only a setting that was checked on new "
        "draws can be proposed."
    ]
    if finding.encoder_failure:
        table.notes.append(f"The loss is missing. {finding.encoder_failure}")
    return table


def _row(outcome: Outcome) -> list[str]:
    setting, gain, loss = outcome.setting, outcome.gain, outcome.loss
    return [
        *(f"{value:g}" for value in (setting.tau, setting.intensity, setting.s)),
        *(number(value, 3) for value in (gain.mean, gain.low, *((loss.mean, loss.high) if loss else (None, None)))),
        percent(outcome.cut_off),
        percent(outcome.flagged),
        "checked" if outcome.confirmed else "first look",
    ]


def _symbol(direction: Direction) -> str:
    return "alpha" if direction == "towards" else "lambda"


def _meaning(finding: Finding) -> str:
    return "relatedness" if finding.search.task == "continue" else "meaning"
