"""Audit logs written by the real writer, with no gateway."""

import asyncio

from hardware_guard_ros.audit.recovery import mark_used, recover
from hardware_guard_ros.audit.writer import AuditLog


def written(state_dir, count, text="text", each=1):
    """Appends `count` records, `each` to a sync. Returns the closed log."""

    async def run():
        found = recover(state_dir)
        log = AuditLog(state_dir / "audit", found.head, found.broken, lambda: "idle")
        for i in range(1, count + 1):
            log.append("call", {"text": text})
            if i % each == 0 or i == count:
                assert await log.synced()
        log.close()
        mark_used(state_dir, 1)
        return log

    return asyncio.run(run())


def edit(state_dir, change):
    """Changes the lines of the first segment."""
    segment = min((state_dir / "audit").glob("*.jsonl"))
    segment.write_bytes(b"".join(change(segment.read_bytes().splitlines(keepends=True))))
    return segment


def third_edited(lines):
    return [*lines[:2], lines[2].replace(b"idle", b"live"), *lines[3:]]
