PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[local]"
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[all,dev]"
	touch $@

demo: install
	$(BIN)/thinkroom plan examples/questions.jsonl -m local/HuggingFaceTB/SmolLM2-360M-Instruct \
		--limit 8 --samples 4 --cap 160 --revisions 0 --budget 600 -o plan.json

test: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q src  # many tests start the command line, which would compile it each time
	$(BIN)/pytest -q -n 2 --dist worksteal
