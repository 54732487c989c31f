#!/usr/bin/env python3
"""Keep a round of JAX's late rank, from `make compare-what-if`, as a fixture: give its folder."""

import sys

from publish import only_file, save

for side in ("fast", "slow"):
    save(f"jax-late-rank-{side}.xplane.pb", only_file(f"{sys.argv[1]}/{side}", "*.xplane.pb"))
