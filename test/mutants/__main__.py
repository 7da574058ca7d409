"""Fails on a mutant that is neither killed nor excused, and on an excuse that is not needed."""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from mutants.making import mutants_of
from mutants.trials import judge

ROOT = Path(__file__).resolve().parents[2]
EXCUSES = Path(__file__).with_name("excuses.txt")
LAST_KILLED = ROOT / ".mutants_cache" / "killed"
WORDING = "the letter case or padding of prose"


def read_excuses():
    excused = set()
    for paragraph in EXCUSES.read_text().strip().split("\n\n"):
        if not paragraph.startswith("# "):
            sys.exit(f"An excuse must begin with its reason:\n{paragraph}")
        excused.update(line for line in paragraph.splitlines() if not line.startswith("#"))
    return excused


def main():
    parser = argparse.ArgumentParser("mutants", description=__doc__)
    parser.add_argument("--children", type=int, default=os.cpu_count())
    parser.add_argument("--again", action="store_true", help="skip those killed the last time")
    given = parser.parse_args()
    os.chdir(ROOT)
    excuses = read_excuses()
    paths = sorted(ROOT.glob("hardware_guard_ros/rules/*.py"))
    mutants = [mutant for path in paths for mutant in mutants_of(path)]
    known = set(LAST_KILLED.read_text().splitlines()) if given.again else set()

    verdicts = {mutant: "killed" for mutant in mutants if mutant.key in known}
    verdicts |= {mutant: "wording" for mutant in mutants if mutant.wording and WORDING in excuses}
    verdicts |= judge([mutant for mutant in mutants if mutant not in verdicts], given.children)
    for mutant, verdict in verdicts.items():
        if verdict == "survived" and mutant.key in excuses:
            verdicts[mutant] = "excused"

    def keys(*wanted):
        return {mutant.key for mutant, verdict in verdicts.items() if verdict in wanted}

    LAST_KILLED.parent.mkdir(exist_ok=True)
    LAST_KILLED.write_text(
        "\n".join(keys("killed") - keys("survived", "excused", "untested", "broken"))
    )
    faults = {verdict: keys(verdict) for verdict in ("survived", "untested", "broken")}
    faults["stale excuse"] = excuses - {WORDING} - (keys("excused") - keys("killed"))
    for fault, found in faults.items():
        for key in sorted(found):
            print(f"{fault}: {key}")
    counts = Counter(verdicts.values()).most_common()
    print(f"{len(verdicts)} mutants:", ", ".join(f"{count} {name}" for name, count in counts))
    return 1 if any(faults.values()) or not verdicts else 0


sys.exit(main())
