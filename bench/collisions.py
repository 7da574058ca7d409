"""Random motions of three robots, judged by a dense check on the true meshes."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.rig import Samples
from support import robots
from support.campaign import campaign

SHARES = ((robots.shipped, 0.4), (robots.pandas, 0.4), (robots.trossen, 0.2))


def measure(rounds: int) -> Samples:
    """10,000 motions at the default number of rounds."""
    samples: Samples = {}
    for make, share in SHARES:
        with TemporaryDirectory() as folder:
            counts, wrong = campaign(
                make(Path(folder)), round(10_000 * share * rounds / 200), seed=2
            )
        samples |= {f"{make.__name__}: {what}": [count] for what, count in counts.items()}
        for each in wrong:
            print(each, file=sys.stderr)
    return samples
