"""Short hashes of nested settings."""

import hashlib
import json
import zlib
from typing import Any

from aucopt.core.files import plain


def digest(value: Any) -> str:
    """Return a short hash of nested settings that ignores the order of their keys.

    1 and 1.0 differ, as they do in scikit-learn's `max_features`.
    """
    return hashlib.sha256(json.dumps(plain(value), sort_keys=True).encode()).hexdigest()[:16]


def checksum(content: bytes) -> int:
    """Return the CRC-32 of a file's content, ignoring its line ends, which Git may change."""
    return zlib.crc32(content.replace(b"\r\n", b"\n") if b"\r" in content else content)


def equal_items(X: Any) -> tuple[Any, Any]:
    """Find the distinct rows or images of X, as `np.unique` does with its index and inverse.

    Return where each distinct item first occurs, and for each item the number of its distinct item.
    """
    import numpy as np

    def content(k: int) -> Any:
        if isinstance(X, np.ndarray):
            return np.ascontiguousarray(X[k]).data
        span = slice(X.indptr[k], X.indptr[k + 1])
        return X.indices[span].tobytes() + X.data[span].tobytes()

    seen: dict[bytes, int] = {}
    places = [
        seen.setdefault(hashlib.sha256(content(k)).digest(), len(seen)) for k in range(X.shape[0])
    ]
    return np.unique(places, return_index=True)[1], np.array(places)
