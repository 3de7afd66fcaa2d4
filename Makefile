# Needs Python 3.11 or newer and Java 17 to 23. Everything else is installed into .venv, at pinned versions.
PYTHON ?= python3
VENV := .venv
IN_VENV := PATH="$(CURDIR)/$(VENV)/bin:$$PATH"
PIP_INSTALL := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check

.DELETE_ON_ERROR:
.PHONY: setup demo test lint docs dist bench test-data references pictures lock

setup: $(VENV)/bin/epic-bench $(VENV)/bin/nextflow

# A second demo continues the first, since no other run may write where there are results.
demo: setup
	$(IN_VENV) nextflow run . -profile test $$(sed -n 's/^\([^ ]*\) .*/-resume \1/p' results/.epic-bench-run 2>/dev/null)
	@echo "The results are in results/. Open the report: results/report/report.html"

# A file's tests share workflow runs, so each file stays with one worker.
test: setup
	$(IN_VENV) pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(PYTEST_FLAGS)

lint: setup
	$(IN_VENV) ruff check .
	$(IN_VENV) ruff format --check .
	for platform in linux darwin win32; do $(IN_VENV) mypy --platform $$platform || exit; done

docs: setup
	$(IN_VENV) NO_MKDOCS_2_WARNING=1 mkdocs build --strict --quiet

# A source package, and a wheel that is built from it. Both hold the workflow.
DIST ?= dist
dist: setup
	$(IN_VENV) uv build --quiet --no-build-isolation --out-dir "$(DIST)"

bench: setup
	$(IN_VENV) python benchmarks/run.py $(BENCHMARKS)

test-data: setup
	$(IN_VENV) python scripts/make_test_data.py

references: setup
	$(IN_VENV) python scripts/make_references.py

# Needs Chromium on PATH.
pictures: setup
	$(IN_VENV) python scripts/make_pictures.py

# Keeps the pins that still fit; `make lock LOCK_FLAGS=--upgrade` takes the newest releases.
# The images get the versions that the tests run on. jsonschema imports rfc3987-syntax wherever it finds it, which
# takes two seconds in each task, for a format that no schema here has.
COMPILE := $(IN_VENV) uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate $(LOCK_FLAGS)
lock: $(VENV)/packages.stamp
	$(COMPILE) pyproject.toml requirements/dev.in --no-emit-package rfc3987-syntax --no-emit-package lark -o requirements/dev.txt
	$(COMPILE) pyproject.toml -c requirements/dev.txt -o requirements/steps.txt
	$(COMPILE) requirements/game.in -c requirements/dev.txt -o requirements/game.txt
	$(IN_VENV) python scripts/install_nextflow.py lock

$(VENV)/packages.stamp: requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	    echo "Error: EPIC Bench needs Python 3.11 or newer, and '$(PYTHON)' is older or missing. Name another: make PYTHON=python3.13" >&2; exit 1; }
	@scripts/java --version >/dev/null
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv --clear $(VENV)
	$(PIP_INSTALL) --no-compile --no-deps --require-hashes -r requirements/dev.txt
	@# pip would compile on one core, and the packages' own tests too. Like pip, pass over files meant for a newer Python.
	$(VENV)/bin/python -m compileall -qq -j 0 -x 'site-packages/.*/tests?/' $(VENV)/lib || true
	@touch $@

$(VENV)/bin/epic-bench: $(VENV)/packages.stamp pyproject.toml
	$(PIP_INSTALL) --no-deps --no-build-isolation --editable .
	@# Where Python may not write bytecode, each command would compile the package again.
	$(VENV)/bin/python -m compileall -qq bin/epic_bench
	@touch $@

$(VENV)/bin/nextflow: $(VENV)/packages.stamp requirements/nextflow.sha256 scripts/install_nextflow.py scripts/java scripts/nextflow
	$(VENV)/bin/python scripts/install_nextflow.py install $(VENV)

include containers/images.mk
