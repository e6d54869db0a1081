"""Why a job stopped. A file that cannot be opened raises Python's own `OSError`."""

import re


class Error(Exception):
    """The base of the others."""


class UsageError(Error, ValueError):
    """A setting is wrong, or names what the data lacks."""


class InputError(Error, ValueError):
    """The data is broken, or cannot serve the job. The message names the file and the line."""


class ModelError(Error):
    """The embedding model cannot be had or used."""


class RemoteError(Error):
    """A server failed, or its answer cannot be trusted."""


def as_keywords(message: str) -> str:
    """Rewords the flags in a message of the command line."""
    message = message.replace("--model none", "model=None")
    message = message.replace("--id-column none", 'id_column="none"')
    flag = r"(?<![^\s'])--([a-z][a-z-]+)(?: <[^>]+>)?"
    return re.sub(flag, lambda found: found[1].replace("-", "_"), message)
