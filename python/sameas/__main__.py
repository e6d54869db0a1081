"""The `sameas` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python would only act on Ctrl-C after the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["sameas", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
