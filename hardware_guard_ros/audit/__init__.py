"""The hash-chained audit log. `verify(path)` checks a segment or a folder of them."""

from hardware_guard_ros.audit.verifier import Verdict, verify

__all__ = ["Verdict", "verify"]
