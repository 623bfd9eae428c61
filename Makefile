# Each target builds what it needs, into .venv. The pinned environment is for Python 3.11 or 3.12.
PYTHON ?= python3
DATA_DIR ?= ../shared/data
MODELS ?= ../shared/models/reference
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
SPACY_MODEL := $(CURDIR)/.venv/spacy/en_core_web_sm/en_core_web_sm-3.8.0

.PHONY: demo test lint test-hosts bench docs

demo: .venv/installed
	$(BIN)/zp-dc demo

test: .venv/installed-dev
	$(if $(wildcard $(SPACY_MODEL)),SPACY_MODEL=$(SPACY_MODEL)) $(BIN)/python -m pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-hosts:
	bash tests/hosts.sh $(ARGS)

# With no ARGS, it only writes the manual's tables and plots from the saved figures.
bench: .venv/installed-dev
	$(BIN)/python -m benchmarks --corpora $(DATA_DIR) --models $(MODELS) $(ARGS)

docs: bench
	$(BIN)/python docs/write_reference.py

# fairseq is built from source. Without isolation it builds against this torch, not a second one.
.venv/installed: constraints.txt setup.py
	$(PYTHON) -m venv .venv
	$(PIP) torch==2.13.0 setuptools wheel cython numpy
	$(PIP) --no-build-isolation --editable .
	touch $@

# spaCy's English model is not on PyPI. Without micromamba, the tests that need it skip.
.venv/installed-dev: .venv/installed
	$(PIP) --no-build-isolation --editable '.[test,resolver,spacy,analyze,tune]' \
		ruff mypy import-linter
	if command -v micromamba > /dev/null; then micromamba create --quiet --yes --no-deps \
		--prefix $(CURDIR)/.venv/spacy --channel conda-forge spacy-model-en_core_web_sm=3.8.0; fi
	touch $@
