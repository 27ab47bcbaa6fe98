"""The built-in prompts. Each names its language, or a model may answer in English."""

from generation.errors import UserError
from generation.inputs.detection import LANGUAGE_NAMES, are_foreign
from generation.presentation.messages import FileOnly, Mention, Message, joined
from generation.spec import GenerationSpec, WritingTask

_INSTRUCTIONS = {
    "en": {
        "paraphrase": "Rewrite this sentence in English, in your own words. Reply with the new sentence only.",
        "continue": "Continue this text in English with a short paragraph. Reply with the continuation only.",
    },
    "it": {
        "paraphrase": "Riscrivi questa frase in italiano, con parole tue. Rispondi solo con la nuova frase.",
        "continue": "Continua questo testo in italiano con un breve paragrafo. Rispondi solo con il seguito.",
    },
    "de": {
        "paraphrase": "Formuliere diesen Satz auf Deutsch mit eigenen Worten neu. Antworte nur mit dem neuen Satz.",
        "continue": "Setze diesen Text auf Deutsch mit einem kurzen Absatz fort. Antworte nur mit der Fortsetzung.",
    },
    "es": {
        "paraphrase": "Reescribe esta frase en español, con tus propias palabras. Responde solo con la nueva frase.",
        "continue": "Continúa este texto en español con un párrafo breve. Responde solo con la continuación.",
    },
    "fr": {
        "paraphrase": "Réécris cette phrase en français, avec tes propres mots. Ne donne que la nouvelle phrase.",
        "continue": "Continue ce texte en français par un court paragraphe. Ne donne que la suite.",
    },
}
INSTRUCTIONS = {
    language: {task: instruction + "\n\n{source}" for task, instruction in own.items()}
    for language, own in _INSTRUCTIONS.items()
}
# A model without a chat template continues text; it does not follow instructions.
OPENINGS = {
    "en": {"paraphrase": "Sentence: {source}\nThe same sentence in other words:", "continue": "{source}"},
    "it": {"paraphrase": "Frase: {source}\nLa stessa frase con altre parole:", "continue": "{source}"},
    "de": {"paraphrase": "Satz: {source}\nDerselbe Satz mit anderen Worten:", "continue": "{source}"},
    "es": {"paraphrase": "Frase: {source}\nLa misma frase con otras palabras:", "continue": "{source}"},
    "fr": {"paraphrase": "Phrase : {source}\nLa même phrase en d'autres mots :", "continue": "{source}"},
}
CONTROL_INSTRUCTIONS = {
    "en": {"towards": "Use only simple, common words.", "against": "Avoid technical terms and jargon."},
    "it": {"towards": "Usa solo parole semplici e comuni.", "against": "Evita i termini tecnici e il gergo."},
    "de": {"towards": "Verwende nur einfache, geläufige Wörter.", "against": "Vermeide Fachbegriffe und Jargon."},
    "es": {"towards": "Usa solo palabras sencillas y comunes.", "against": "Evita los términos técnicos y la jerga."},
    "fr": {"towards": "N'utilise que des mots simples et courants.", "against": "Évite le jargon technique."},
}


def check_prompts(spec: GenerationSpec, language: str) -> None:
    """`spec` has been through `with_prompts`."""
    missing = [Mention(f"prompts.{task}") for task in spec.tasks if task not in spec.prompts]
    if "prompt" in spec.controls and not spec.control_instruction:
        missing.append(Mention("control_instruction"))
    if missing:
        problem = "Prompts are built in for English, French, German, Italian and Spanish only. "
        where = Message(joined(" and ", missing), FileOnly(" under [generation]"))
        raise UserError(Message(problem, f'For "{language}", write ', where, "; a prompt holds {source}."))


def check_prompts_suit(spec: GenerationSpec, language: str, sources: list[str]) -> None:
    """A built-in prompt names its language, so the model would translate sources that are in another."""
    built_in = INSTRUCTIONS.get(language, {})
    if any(spec.prompts.get(task) == built_in.get(task, "") for task in spec.tasks) and are_foreign(sources, language):
        name = LANGUAGE_NAMES[language]
        problem = f"The sources do not seem to be in {name}, and the built-in prompts ask for {name}. Correct "
        own = joined(" and ", [Mention(f"prompts.{task}") for task in spec.tasks])
        raise UserError(Message(problem, Mention("language"), ", or write ", own, " yourself."), "language")


def with_prompts(spec: GenerationSpec, language: str) -> GenerationSpec:
    """As it is stored: with every prompt that it uses written out, so that new wording cannot change a study."""
    prompts, base_prompts = dict(spec.prompts), dict(spec.base_prompts)
    for task in spec.tasks:
        if task in prompts:
            base_prompts.setdefault(task, prompts[task])
        elif language in INSTRUCTIONS:
            prompts[task] = INSTRUCTIONS[language][task]
            base_prompts.setdefault(task, OPENINGS[language][task])
    control = spec.control_instruction
    if "prompt" in spec.controls and not control:
        control = CONTROL_INSTRUCTIONS.get(language, {}).get(spec.direction)
    return spec.model_copy(update={"prompts": prompts, "base_prompts": base_prompts, "control_instruction": control})


def without_prompts(spec: GenerationSpec, language: str) -> GenerationSpec:
    """Without what `with_prompts` would put back, so that those follow a change of language or direction."""
    prompts, base_prompts = dict(spec.prompts), dict(spec.base_prompts)
    for task in spec.tasks:
        usual = prompts.get(task)
        if language in INSTRUCTIONS and usual == INSTRUCTIONS[language][task]:
            del prompts[task]
            usual = OPENINGS[language][task]
        if base_prompts.get(task) == usual:
            base_prompts.pop(task, None)
    control = spec.control_instruction
    if control == CONTROL_INSTRUCTIONS.get(language, {}).get(spec.direction):
        control = None
    return spec.model_copy(update={"prompts": prompts, "base_prompts": base_prompts, "control_instruction": control})


def write_prompt(spec: GenerationSpec, task: WritingTask, source: str, *, chat: bool, control: bool) -> str:
    """`spec` is a stored study's. `control` is the condition that asks for the vocabulary instead of steering."""
    prompt = (spec.prompts if chat else spec.base_prompts)[task].replace("{source}", source)
    return f"{spec.control_instruction} {prompt}" if control else prompt
