PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
NEWEST := _build/newest
OLDEST := _build/oldest
UNIT_TESTS := $(addprefix tests/,datasets evaluation inference metrics simulate splitters tables)
PACKAGE_TESTS := $(UNIT_TESTS) $(addprefix tests/,forecast learners plots report)
HAS_WHEELS := import platform, sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14) \
	or (sys.platform, platform.machine()) == ("darwin", "x86_64"))
NO_WHEELS := { cat .ci/no-wheels.txt >&2; exit 1; }
TESTS := -n 2 --dist loadfile -rfEs --doctest-modules --nbval --nbval-current-env \
	geval tests notebooks/*.ipynb

# Test processes run side by side, so each gets one thread.
export OMP_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1

.PHONY: book lint quick test newest oldest binder bench notebooks lock wheels

book: $(READY)
	$(BIN)/geval book

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quick: lint
	$(BIN)/pytest -q -n 2 --dist loadfile $(UNIT_TESTS)

test: lint
	$(BIN)/pytest $(TESTS)

# The same tests and the book, with the newest releases in place of the lock file's.
newest:
	$(PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/python -m pip install --quiet --editable ".[dev]"
	$(NEWEST)/bin/python -m pip list
	$(NEWEST)/bin/pytest $(TESTS)
	$(NEWEST)/bin/geval book --out $(NEWEST)/html

# The package's tests, with the oldest releases that pyproject.toml allows. Needs Python 3.11.
oldest:
	uv venv --quiet --clear --python 3.11 $(OLDEST)
	uv pip install --python $(OLDEST) --resolution lowest-direct --editable ".[dev]"
	$(OLDEST)/bin/pytest -n 2 --dist loadfile -rfEs $(PACKAGE_TESTS)

# Replay Binder's set-up, and run a chapter in JupyterLab. CHAPTER=name chooses another.
binder: $(READY)
	PYTHONPATH=tests $(BIN)/python -m browser.replay_binder $(CHAPTER)

bench: $(READY)
	$(BIN)/python tests/benchmarks/run_all.py

# Store fresh outputs in the notebooks. CHAPTERS="clustered_data" limits it to some.
notebooks: $(READY)
	$(BIN)/python -m geval._tools.book.refresh $(CHAPTERS)

# "fewest" gives every Python the same versions, and so the same numbers.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--fork-strategy fewest --no-annotate pyproject.toml --output-file requirements.lock

wheels: $(READY)
	$(BIN)/python .ci/check_wheels.py

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c '$(HAS_WHEELS)' || $(NO_WHEELS)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --only-binary :all: --requirement requirements.lock \
		|| { echo "If pip found no matching distribution:" >&2; $(NO_WHEELS); }
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
