"""Addresses as they may be shown, logged and stored."""

import re

_WELL_FORMED = re.compile(r"(?:[^/?#]*@)?((?:\[[^\]/@]*\]|[^:/?#@]*)(?::\d*)?(?:[/?#].*)?)", re.DOTALL)


def public_address(address: str) -> str:
    """Without a user name, password, query or fragment. Text that is no URL is left as it is."""
    scheme, separator, rest = address.partition("://")
    if not separator:
        return address
    # An @ in a path stays, unless no host comes before it: then a password has an unescaped /, ? or #.
    found = _WELL_FORMED.fullmatch(rest)
    place = found[1] if found else rest.rpartition("@")[2]
    return scheme + separator + re.split(r"[?#]", place)[0]
