"""The authors' package, set up from the paper's section 4.2 and not from our own tables."""

from ugld import UGLD_Against, UGLD_Towards, UGLDAgainstConfig, UGLDTowardsConfig

ALPHA = {"soft": 0.25, "medium": 0.5, "strong": 0.8}
LAMBDA = {"soft": 2, "medium": 4, "strong": 6}
S = {"soft": 0.3, "medium": 0.3, "strong": 1e-12}
WEIGHTS = {"fixed": "fixed", "dynamic": "dynamic_minmax"}
PAPER_SETTINGS = [(variant, strength) for variant in ("uniform", "topk", "renorm", *WEIGHTS) for strength in S]


def peer_processor(variant, strength, lexicon, tau):
    if variant in WEIGHTS:
        return UGLD_Against(UGLDAgainstConfig(lexicon, LAMBDA[strength], tau, S[strength], weights=WEIGHTS[variant]))
    return UGLD_Towards(UGLDTowardsConfig(lexicon, ALPHA[strength], tau, S[strength], prior=variant))
