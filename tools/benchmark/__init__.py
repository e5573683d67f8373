"""The benchmark behind `tools/dev bench`."""

import os

# Each library reads these as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Our workers would spin for 200 ms after a call, and the next contender must wait that out.
os.environ.setdefault("KMP_BLOCKTIME", "5")
