# `make` builds the model, runs the studies behind the README's findings and writes results/report.html.
# `make quick` runs the quick form of every study, and `make full` the full form.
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
FINDINGS := access bufferbloat nested-congestion nested-depth nested-outage nested-rivals nested-stalls \
	pq-handshake roaming ssh-blocking ssh-cmt
# As system headers, those of OMNeT++ and INET give no warnings. INET's modules hide overloads of their base classes.
STRICT_FLAGS := -Wall -Wno-overloaded-virtual -Werror -isystem $(OMNETPP)/include -isystem $(INET)/src

.PHONY: all quick full figures build library simulator venv googletest test test-installation test-clusters test-measure bench
.PHONY: test-random-stacks test-sanitized lint other-compiler format clean always
.NOTPARALLEL:

all: build
	$(BIN)/tunnelsim run $(FINDINGS) --jobs $(JOBS)
	$(BIN)/tunnelsim report --with-stored

quick full: build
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
	$(BIN)/python -m compileall -q analysis
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

googletest:
	@$(MAKE) --no-print-directory -C tests/unit googletest

test: $(if $(OMNETPP),simulator) googletest .venv/installed-dev $(if $(OMNETPP),library)
	$(MAKE) -C tests/unit -j$(JOBS) JOBS=$(JOBS) run
	$(BIN)/pytest --numprocesses $(JOBS) $(PYTEST_FLAGS)

# These are slow, or need a Slurm, an SSH server or a guest kernel of their own: docs/development.md.
test-installation test-clusters test-measure: .venv/installed-dev library
	$(BIN)/pytest -m $(@:test-%=%) $(PYTEST_FLAGS)

test-random-stacks: .venv/installed-dev library
	$(BIN)/pytest -m '' --numprocesses $(JOBS) tests/simulation/test_random_stacks.py $(PYTEST_FLAGS)

# The others test the Python, and their runs are few and plain.
RUNNER_TESTS := commands dask ecosystem forms ini_language installed_package opp_env own_code own_studies resuming
MODEL_TESTS := tests/simulation $(RUNNER_TESTS:%=--ignore=tests/simulation/test_%.py)
# OMNeT++'s cTopology hands out its links as a subclass that they are not, which the check of `vptr` would refuse.
SANITIZE := -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all -O1
COMPILER = $(shell sed -n 's/^CXX = //p' $(OMNETPP)/Makefile.inc)
SANITIZER = $(shell $(COMPILER) -print-file-name=$(if $(findstring clang,$(COMPILER)),libclang_rt.asan-$$(uname -m).so,libasan.so))

# opp_run is built without the sanitizers, so their runtime is loaded into it. The next build is a plain one again.
# One test sends a run SIGSEGV, which must end it as usual.
test-sanitized: simulator googletest .venv/installed-dev
	$(MAKE) -C tests/unit -j$(JOBS) JOBS=$(JOBS) run OUT=../../out/unit-sanitized CXXFLAGS='$(SANITIZE) -g1'
	$(MAKE) library STRICT= CFLAGS_EXTRA='$(SANITIZE)' LDFLAGS_EXTRA='$(if $(findstring clang,$(COMPILER)),,$(SANITIZE))'
	ASAN_OPTIONS=handle_segv=0:malloc_context_size=3 LSAN_OPTIONS='suppressions="$(CURDIR)/tests/leaks-in-inet":print_suppressions=0' \
		TUNNELSIM_SANITIZER=$(SANITIZER) $(BIN)/pytest --numprocesses $(JOBS) $(or $(PYTEST_FLAGS),$(MODEL_TESTS))

bench: build
	$(BIN)/python bench/speed.py
	$(BIN)/python bench/runner.py --jobs $(JOBS)
	$(BIN)/python bench/compiling.py --jobs $(JOBS)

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
