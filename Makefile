# `make` builds the model, runs every study's quick form and writes results/report.html.
# MODE=debug builds and tests against the debug builds of OMNeT++ and INET.
# STRICT=1 turns on the compiler's warnings, as errors.

MODE ?= release
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
export TUNNELSIM_MODE := $(MODE)

BOOTSTRAP := PYTHONPATH=analysis$${PYTHONPATH:+:$$PYTHONPATH} TUNNELSIM_MODE=$(MODE) $(PYTHON) -m tunnelsim.bootstrap
OMNETPP := $(shell $(BOOTSTRAP) locate omnetpp)
INET := $(shell $(BOOTSTRAP) locate inet)
BIN := .venv/bin
# As system headers, those of OMNeT++ and INET give no warnings. INET's modules hide overloads of their base classes.
STRICT_FLAGS := -Wall -Wno-overloaded-virtual -Werror -isystem $(OMNETPP)/include -isystem $(INET)/src

.PHONY: all full figures build library simulator venv googletest test test-installation test-clusters test-measure bench
.PHONY: lint other-compiler format clean always
.NOTPARALLEL:

all full: build
	$(BIN)/tunnelsim run --all $(if $(filter full,$@),--full) --jobs $(JOBS)
	$(BIN)/tunnelsim report

figures: .venv/installed
	$(BIN)/tunnelsim report --stored

build: simulator .venv/installed library

simulator:
	@$(BOOTSTRAP) require

# `exec` gives the command opp_env's environment, if the simulator needs it.
library: simulator
	@$(BOOTSTRAP) exec $(MAKE) -f src/library.mk OMNETPP=$(OMNETPP) INET=$(INET) MODE=$(MODE) JOBS=$(JOBS) \
		$(if $(STRICT),CFLAGS_EXTRA='$(CFLAGS_EXTRA) $(STRICT_FLAGS)')

# An empty environment into which to install the package: docs/python.md.
venv:
	@$(BOOTSTRAP) venv "$(or $(VENV),$(error Name its folder: make venv VENV=FOLDER))"

# The file changes only when the environment is made again, for a simulator that needs another Python.
.venv/pyvenv.cfg: always
	@$(BOOTSTRAP) venv .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

googletest:
	@$(MAKE) --no-print-directory -C tests/unit googletest

test: $(if $(OMNETPP),simulator) googletest .venv/installed-dev $(if $(OMNETPP),library)
	$(MAKE) -C tests/unit -j$(JOBS) run
	$(BIN)/pytest --numprocesses $(JOBS) $(PYTEST_FLAGS)

# These are slow, or need a Slurm, an SSH server or a guest kernel of their own: docs/development.md.
test-installation test-clusters test-measure: .venv/installed-dev library
	$(BIN)/pytest -m $(@:test-%=%) $(PYTEST_FLAGS)

bench: build
	$(BIN)/python bench/speed.py
	$(BIN)/python bench/runner.py --jobs $(JOBS)

CXX_FILES = $(shell find src tests bench examples -name '*.cc' -o -name '*.h' | grep -v '_m\.')

# clang-tidy needs the headers that the build generates from .msg files.
lint: .venv/installed-dev $(if $(OMNETPP),library)
	clang-format --dry-run --Werror $(CXX_FILES)
	tests/run-clang-tidy $(JOBS) $(OMNETPP) $(INET)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Checks every source file with the one of g++ and clang++ that does not build it.
other-compiler: $(if $(OMNETPP),library)
	tests/run-other-compiler $(JOBS) $(OMNETPP) $(INET)

format: .venv/installed-dev
	clang-format -i $(CXX_FILES)
	$(BIN)/ruff format

clean:
	rm -rf out src/Makefile src/libtunnelsim*
	find src -name '*_m.cc' -delete -o -name '*_m.h' -delete
