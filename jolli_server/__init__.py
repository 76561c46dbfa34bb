"""The backend behind every jolli surface."""

import os
import sys

__version__ = "0.1.0"

if sys.platform == "win32":
    # Or a `git.exe` in the work tree would be run in place of the one on PATH.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # noqa: TID251
