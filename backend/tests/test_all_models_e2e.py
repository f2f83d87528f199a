"""The release gate: drives every engine through the frozen executable, over HTTP and SSE.

Run it as a script; it needs only httpx. Exit code 0: all rows passed. 1: a row failed.
2: the gate could not be set up.
"""

import sys

from gate.run import main

if __name__ == "__main__":
    sys.exit(main())
