"""Progress, in a terminal or a notebook."""

import sys
import time
import warnings

from tqdm import tqdm

# A shorter job shows nothing.
DELAY_SECONDS = 0.5


class Display:
    """The native module calls it ten times a second."""

    def __init__(self, is_shown: bool | None) -> None:
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._is_shown = is_watched if is_shown is None else is_shown
        self._since = time.monotonic()
        self._bar: tqdm | None = None
        self._notes: list[str] = []

    def __call__(self, stage: str, done: int, steps: int | None, notes: list[str]) -> None:
        self._notes += notes
        if not self._is_shown or time.monotonic() - self._since < DELAY_SECONDS:
            return
        layout = "{desc} {bar:30} {percentage:.0f}% ({elapsed})" if steps else "{desc} ({elapsed})"
        if self._bar is None:
            self._bar = tqdm(desc=stage, total=steps, bar_format=layout, leave=False)
        self._bar.bar_format, self._bar.total, self._bar.n = layout, steps, done
        self._bar.set_description_str(stage)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        if self._notes:
            warnings.warn("\n".join(self._notes[-10:]), stacklevel=5)
