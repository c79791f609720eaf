"""Short hashes of nested settings."""

import hashlib
import json
import zlib
from typing import Any

from aucopt.core.files import plain


def digest(value: Any) -> str:
    """A hash of nested settings that ignores the order of keys.

    1 and 1.0 differ, as they do in scikit-learn's `max_features`.
    """
    return hashlib.sha256(json.dumps(plain(value), sort_keys=True).encode()).hexdigest()[:16]


def checksum(content: bytes) -> int:
    """Tells damage from what was written. Git on Windows changes line ends, which is no damage."""
    return zlib.crc32(content.replace(b"\r\n", b"\n") if b"\r" in content else content)
