import hashlib
import json


def derive_seed(*parts: str | int | None) -> int:
    """A 63-bit seed that depends on `parts` alone, so it is the same in every process and on every host."""
    digest = hashlib.sha256(json.dumps(parts).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1
