"""The built-in prompts with which studies were written before they stored their own. Only migration 0015 reads this."""

INSTRUCTIONS = {
    "en": {
        "paraphrase": "Rewrite this sentence in your own words. Reply with the new sentence only.\n\n{source}",
        "continue": "Continue this text with a short paragraph. Reply with the continuation only.\n\n{source}",
    },
    "it": {
        "paraphrase": "Riscrivi questa frase con parole tue. Rispondi solo con la nuova frase.\n\n{source}",
        "continue": "Continua questo testo con un breve paragrafo. Rispondi solo con il seguito.\n\n{source}",
    },
    "de": {
        "paraphrase": "Formuliere diesen Satz mit eigenen Worten neu. Antworte nur mit dem neuen Satz.\n\n{source}",
        "continue": "Setze diesen Text mit einem kurzen Absatz fort. Antworte nur mit der Fortsetzung.\n\n{source}",
    },
    "es": {
        "paraphrase": "Reescribe esta frase con tus propias palabras. Responde solo con la nueva frase.\n\n{source}",
        "continue": "Continúa este texto con un párrafo breve. Responde solo con la continuación.\n\n{source}",
    },
    "fr": {
        "paraphrase": "Réécris cette phrase avec tes propres mots. Ne donne que la nouvelle phrase.\n\n{source}",
        "continue": "Continue ce texte par un court paragraphe. Ne donne que la suite.\n\n{source}",
    },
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
