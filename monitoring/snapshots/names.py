"""Names as people type and export them."""

import re
import unicodedata
from collections.abc import Collection


def name_key(name: object) -> str:
    """A name, less the case, spacing and form of accents in which its spellings differ."""
    spaced = re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", str(name)).strip().casefold())
    return re.sub(r"(?<!\d)_|_(?!\d)", "", spaced)  # lag_1_2 is not lag_12


def spelled_as(known: Collection[str], name: str) -> str:
    """The one known name that this is a spelling of; otherwise the name as it is."""
    if name in known:
        return name
    key = name_key(name)
    alike = [other for other in known if name_key(other) == key]
    return alike[0] if len(alike) == 1 else name
