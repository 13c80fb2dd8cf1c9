"""Hashes text that may take megabytes."""

import hashlib

_PIECE = 100_000  # characters


def sha256_of(*texts: str) -> str:
    """Return the hex digest of `texts` joined, in UTF-8. No copy of a whole text is made."""
    digest = hashlib.sha256()
    for text in texts:
        for start in range(0, len(text), _PIECE):
            digest.update(text[start : start + _PIECE].encode())
    return digest.hexdigest()
