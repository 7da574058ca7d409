"""What a gateway records as it starts, and what it tells of the run before."""

import logging
from importlib.metadata import version

from hardware_guard_ros.audit.reader import record_at
from hardware_guard_ros.audit.recovery import Recovered, mark_used
from hardware_guard_ros.audit.unfinished import unfinished
from hardware_guard_ros.audit.writer import AuditLog
from hardware_guard_ros.config import Config

_DIED = {
    "decision": "failed",
    "code": "stopped",
    "detail": "The gateway died in mid-motion, and did not see where the arms ended.",
}
log = logging.getLogger(__name__)


async def record_start(audit: AuditLog, config: Config, found: Recovered, boot_id: str) -> bool:
    """Returns whether it is on disk."""
    # A crash just after these records must not make the last run's stop look settled.
    mode = {"mode": "stopped" if found.before in ("stop_or_motion", "unknown") else "locked"}
    settings = config.model_dump(mode="json", include={"allow_live", "limits", "watch"})
    about = {"boot_id": boot_id, "version": version("hardware_guard_ros"), "before": found.before}
    audit.append("start", {**mode, **about, **settings})
    if found.torn:
        audit.append("torn_line", {**mode, **found.torn})
    for intent in unfinished(config.state_dir / "audit", found.head.seq):
        whose = {key: intent[key] for key in ("who", "request_id", "arms")}
        audit.append("outcome", {**mode, **whose, **_DIED})
    synced = await audit.synced()
    try:
        mark_used(config.state_dir, found.head.seq + 1 if synced else None)
    except OSError as error:
        log.error("cannot write in %s: %s", config.state_dir, error.strerror)
        return False
    return synced


def last_words(config: Config, found: Recovered) -> dict[str, str]:
    """Why the last run was stopped, or why its chain was given up, for whoever must reset it."""
    record = record_at(config.state_dir / "audit", found.head.seq) or {}
    if record.get("event") == "carry_on":
        return {"audit carry-on": str(record.get("reason"))}
    return {"the last run": "; ".join(record["causes"])} if record.get("causes") else {}
