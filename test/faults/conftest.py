from collections import Counter, defaultdict
from statistics import median

import pytest

from support.stage import Stage

LANES = 4


def pytest_generate_tests(metafunc):
    if "lane" in metafunc.fixturenames:
        metafunc.parametrize("lane", range(LANES if metafunc.config.option.full else 1))


@pytest.fixture
def rounds(request):
    """This lane's share of the full count, or the short one."""
    return lambda full, short: full // LANES if request.config.option.full else short


@pytest.fixture
def make_stage(tmp_path, request):
    stages = []

    def make(**changes):
        seed = f"{request.config.option.seed} {request.node.name}"
        stages.append(Stage(tmp_path, seed, **changes))
        return stages[-1]

    yield make
    for stage in stages:
        stage.close()


@pytest.fixture
def stage(make_stage):
    return make_stage().start_faulty().start_gateway().open()


def pytest_terminal_summary(terminalreporter):
    counts, samples = defaultdict(Counter), defaultdict(list)
    for report in terminalreporter.stats.get("passed", ()):
        for name, value in report.user_properties:
            counts[name].update(value) if isinstance(value, dict) else samples[name].extend(value)
    for name, tally in counts.items():
        terminalreporter.line(f"{name}: " + "; ".join(f"{k} {n}" for k, n in sorted(tally.items())))
    for name, values in sorted(samples.items()):
        figures = f"median {median(values):.3f}, worst {max(values):.3f}, of {len(values)}"
        terminalreporter.line(f"{name}: {figures}")
