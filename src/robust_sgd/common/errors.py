import sys
from collections.abc import Iterator
from contextlib import contextmanager

ERROR = "Error: "


class UserError(Exception):
    """A problem that the user can mend. It is shown as one message, without a traceback."""


def described(error: Exception) -> str:
    """One line, which for a full disk or a missing permission names the file."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@contextmanager
def one_message() -> Iterator[None]:
    """Show a user's error without a traceback, and exit with 2."""
    try:
        yield
    except (UserError, OSError) as error:
        print(f"{ERROR}{described(error)}", file=sys.stderr)
        sys.exit(2)
