PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
UNLESS_IT_FAILS := >$(VENV)/pip.log 2>&1 || { cat $(VENV)/pip.log >&2; exit 1; }
EDITABLE := --constraint constraints.txt --editable
# The wheels' start-up hook must run afresh for this environment, whoever calls make.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE

# With an older sqlite, Gazebo's world freezes.
GAZEBO := gz-sim=10 gz-sim-python gz-math-python gz-msgs-python gz-transport-python python=3.11 "sqlite>=3.45"
CONDA = $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))

ifdef ROS_DISTRO
ROS := $(VENV)/.ros-$(ROS_DISTRO)
else
ROS := $(VENV)/.ros-wheels
endif

.PHONY: install install-gazebo demo gazebo test test-gazebo test-install faults coverage mutants lint bench docs clean

install: $(VENV)/.installed

install-gazebo: $(VENV)/.gazebo

demo: install
	@$(BIN)/hardware-guard demo

gazebo: install-gazebo
	@$(BIN)/hardware-guard demo --gazebo $(ARGS)

# Three at a time: most tests wait for an arm, and each has a ROS domain of its own.
test: $(VENV)/.extra-test $(VENV)/.makers
	$(BIN)/python -m pytest --numprocesses 3 --dist worksteal $(ARGS)

test-gazebo: install-gazebo $(VENV)/.extra-test
	$(BIN)/python -m pytest test/gazebo $(ARGS)

faults: $(VENV)/.extra-test
	$(BIN)/python -m pytest --numprocesses 3 --dist worksteal --full test/faults $(ARGS)

test-install:
	@sh runtime/prerequisites.sh "$(PYTHON)"
	bash test/installs.sh "$(PYTHON)"

# Without the shared fixtures, which import ROS, and without the help of random orders of events.
coverage: $(VENV)/.extra-test
	$(BIN)/python -m coverage run -m pytest test/rules --quiet --confcutdir=test/rules \
		--ignore=test/rules/test_any_order.py
	$(BIN)/python -m coverage report

mutants: $(VENV)/.extra-test $(VENV)/.extra-mutants
	PYTHONPATH=test $(BIN)/python -m mutants $(ARGS)

lint: $(VENV)/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.extra-test $(VENV)/.extra-bench
	PYTHONPATH=test:$$PYTHONPATH $(BIN)/python -m bench $(ARGS)

docs: $(VENV)/.extra-test
	PYTHONPATH=test $(BIN)/python docs/generate.py

clean:
	rm -rf $(VENV)

$(ROS): runtime/pyproject.toml runtime/backend.py $(wildcard runtime/control_msgs/*/*)
	@sh runtime/prerequisites.sh "$(PYTHON)"
	@rm -rf $(VENV)
ifdef ROS_DISTRO
	@$(PYTHON) -m venv --system-site-packages $(VENV)
else
	@echo "Setting up ROS 2 from wheels in $(VENV). This takes a minute or two, once."
	@$(PYTHON) -m venv $(VENV)
	@$(PIP) --upgrade pip $(UNLESS_IT_FAILS)
	@$(PIP) --constraint constraints.txt ./runtime $(UNLESS_IT_FAILS)
endif
	@touch $(VENV)/COLCON_IGNORE $@

$(VENV)/.installed: $(ROS) pyproject.toml setup.py constraints.txt
	@$(PIP) $(EDITABLE) . $(UNLESS_IT_FAILS)
	@$(BIN)/python -m compileall -q hardware_guard_ros
	@touch $@

# Stand-ins for the makers' stop messages, for the tests of the example configs.
$(VENV)/.makers: $(ROS) $(wildcard test/makers/*/msg/*)
ifndef ROS_DISTRO
	@$(PIP) --config-settings interfaces=$(CURDIR)/test/makers ./runtime $(UNLESS_IT_FAILS)
endif
	@touch $@

$(VENV)/.gazebo: | $(VENV)/.installed
	$(if $(CONDA),,$(error Gazebo comes from conda-forge: put micromamba, mamba or conda on PATH))
	@echo "Installing Gazebo from conda-forge in $(VENV)/gazebo. This takes 4 GB and a few minutes, once."
	@rm -rf $(VENV)/gazebo
	@"$(CONDA)" create --yes --quiet --prefix "$(abspath $(VENV))/gazebo" \
		--override-channels --channel conda-forge $(GAZEBO) $(UNLESS_IT_FAILS)
	@touch $@

$(VENV)/.extra-%: $(VENV)/.installed
	@$(PIP) $(EDITABLE) ".[$*]" $(UNLESS_IT_FAILS)
	@touch $@
