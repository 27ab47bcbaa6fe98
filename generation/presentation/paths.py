"""Keeping folders out of an export, since a path can name the author of an anonymous submission."""

import re

# From a root, a drive, a home or a parent folder to the last separator. A folder's name may hold spaces.
FOLDERS = re.compile(r"(?<!\S)(?:[A-Za-z]:|~[^\s/]*|\.\.)?[/\\]+(?:(?:(?![:;] )[^/\\])*[^/\\ ][/\\]+)*(?![/\\:;\s]|$)")


def without_folders(text: str) -> str:
    """Each path that leads outside the study file's folder is cut to its last name. A name on the Hub is unchanged."""
    return FOLDERS.sub("", text)
