"""Runs the rules' tests against mutants, each in a forked process. No file is changed."""

import ast
import gc
import multiprocessing
import os
import signal
import sys
import time
from collections import defaultdict
from functools import reduce
from importlib.machinery import SourceFileLoader
from multiprocessing.connection import wait

import pytest

from mutants.making import Mutant

# The shared fixtures import ROS, and the test of random orders takes longer than all the others.
PYTEST = [
    "test/rules",
    "--confcutdir=test/rules",
    "--ignore=test/rules/test_any_order.py",
    "--disable-plugin-autoload",
    "--assert=plain",
    "--capture=no",
    "--quiet",
    *("-p", "no:cacheprovider"),
]
PACKAGE = "hardware_guard_ros.rules"
CPU_LIMIT_S = 20  # not wall time, so that a busy machine kills no mutant
KILLED, SURVIVED, UNTESTED = 10, 11, 12
VERDICTS = {KILLED: "killed", -signal.SIGPROF: "killed", SURVIVED: "survived", UNTESTED: "untested"}
FORK = multiprocessing.get_context("fork")


def judge(mutants, children):
    """Each mutant's verdict: killed, survived, untested or broken."""
    on_import = [mutant for mutant in mutants if mutant.lines is None]
    in_functions = InFunctions([mutant for mutant in mutants if mutant.lines], children)
    # First, while this process has not yet imported the rules.
    verdicts = _each(_import_and_test, on_import, children)
    if pytest.main(PYTEST, [in_functions]) != pytest.ExitCode.OK:
        sys.exit("The tests fail without any mutant.")
    return verdicts | in_functions.verdicts


def _each(trial, mutants, children):
    if not mutants:
        return {}
    first = mutants[0]
    unchanged = Mutant(first.path, first.path.read_text(), first.scope, first.lines)
    waiting, running, verdicts = [*reversed(mutants), unchanged], {}, {}
    gc.freeze()
    while waiting or running:
        while waiting and len(running) < children:
            mutant = waiting.pop()
            child = FORK.Process(target=_quietly, args=(trial, mutant))
            child.start()
            running[child.sentinel] = child, mutant
        for ended in wait(running):
            child, mutant = running.pop(ended)
            child.join()
            verdicts[mutant] = VERDICTS.get(child.exitcode, "broken")
    if verdicts.pop(unchanged) != "survived":
        sys.exit("The tests fail without any mutant. Run `make coverage`.")
    return verdicts


def _quietly(trial, mutant):
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    signal.setitimer(signal.ITIMER_PROF, CPU_LIMIT_S)
    os._exit(trial(mutant))


class FirstFailure:
    """Ends the process there and then, as a report takes longer than the tests."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if call.excinfo:
            os._exit(KILLED)

    def pytest_collectreport(self, report):
        if report.failed:
            os._exit(KILLED)


def _import_and_test(mutant):
    code, get_code = compile(mutant.source, mutant.path, "exec"), SourceFileLoader.get_code
    loaded = []

    def get_mutated_code(loader, name):
        if loader.path != str(mutant.path):
            return get_code(loader, name)
        loaded.append(name)
        return code

    SourceFileLoader.get_code = get_mutated_code
    status = pytest.main([*PYTEST, "--tb=no"], [FirstFailure()])
    return (SURVIVED if loaded else UNTESTED) if status == pytest.ExitCode.OK else 1


class InFunctions:
    """Learns which tests reach which lines, then swaps one function's code and reruns those."""

    def __init__(self, mutants, children):
        self.mutants, self.children, self.verdicts = mutants, children, {}
        self.paths = {str(mutant.path) for mutant in mutants}
        self.reached_by = defaultdict(set)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session):
        self.session = session
        result = yield
        # Neighbouring mutants tend to fail the same test, so the latest killer goes first.
        self.killed_at = FORK.RawArray("d", len(session.items))
        if not session.testsfailed:
            self.verdicts = _each(self._swap_and_test, self.mutants, self.children)
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        index = self.session.items.index(item)

        def trace(frame, event, argument):
            if frame.f_code.co_filename not in self.paths:
                return None
            self.reached_by[frame.f_code.co_filename, frame.f_lineno].add(index)
            return trace

        sys.settrace(trace)
        try:
            return (yield)
        finally:
            sys.settrace(None)

    def _swap_and_test(self, mutant):
        tests = set().union(*(self.reached_by[str(mutant.path), line] for line in mutant.lines))
        if not tests:
            return UNTESTED
        _swap(mutant)
        plugins = self.session.config.pluginmanager
        plugins.unregister(self)
        plugins.register(FirstFailure())
        for index in sorted(tests, key=lambda each: -self.killed_at[each]):
            before, self.killed_at[index] = self.killed_at[index], time.monotonic()
            item = self.session.items[index]
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            self.killed_at[index] = before
        return SURVIVED


def _swap(mutant):
    module, definition = sys.modules[f"{PACKAGE}.{mutant.path.stem}"], ast.parse(mutant.source)
    for name in mutant.scope:
        definition = next(each for each in definition.body if getattr(each, "name", "") == name)
    definition.decorator_list, made = [], {}
    exec(compile(ast.Module([definition], []), mutant.path, "exec"), vars(module), made)
    function = reduce(getattr, mutant.scope, module)
    function = getattr(function, "fget", function)
    for part in ("__code__", "__defaults__", "__kwdefaults__"):
        setattr(function, part, getattr(made[definition.name], part))
