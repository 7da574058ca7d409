import logging

from hardware_guard_ros.cli import log


def test_a_flood_from_a_library_is_cut_short_and_hides_none_of_the_guards_lines(tmp_path):
    with (tmp_path / "log").open("w") as file:
        outlet = log.Outlet(file.fileno())
        for name, text in [*[("mcp", "x" * 100_000)] * 100, ("hardware_guard_ros.core", "stop")]:
            outlet.handle(logging.makeLogRecord({"name": name, "msg": text}))
        outlet.flush()
    *flood, gap, own = (tmp_path / "log").read_text().splitlines()
    assert len(flood) == log.LIBRARIES_PER_MINUTE
    assert max(map(len, flood)) < log.MAX_CHARACTERS + 10
    assert (gap, own) == ("[95 messages were left out]", "stop")
