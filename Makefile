PYTHON ?= python3
BIN := .venv/bin
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))

.PHONY: install demo test test-live

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[local,serve]"
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[all,dev]"
	touch $@

demo: install
	$(BIN)/thinkroom plan examples/reviews/reviews.csv -m local/HuggingFaceTB/SmolLM2-360M-Instruct \
		--prompt @examples/reviews/one-word.txt --prompt @examples/reviews/sentence.txt \
		--target 85% --samples 4 --cap 24 --revisions 0 -o plan.json --report plan.html

test: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q src  # many tests start the command line, which would compile it each time
	$(BIN)/pytest -q -n 2 --dist worksteal

# Each server has its own environment: in a shared one, Ollama loads llama.cpp's libggml and crashes.
.live/llama/.installed: PACKAGE := llama.cpp
.live/ollama/.installed: PACKAGE := ollama=*=cpu*
.live/%/.installed:
	$(if $(CONDA),,$(error Installing llama.cpp and Ollama needs micromamba, mamba or conda. Put one on the PATH, or name it: make test-live CONDA=PROGRAM))
	rm -rf $(@D)
	"$(CONDA)" create --quiet --yes --prefix "$(CURDIR)/$(@D)" --override-channels -c conda-forge "$(PACKAGE)"
	touch $@

# The clients of `serve`, and Ray, stay out of .venv, as they are large and no other test needs them.
.live/python/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -c constraints.txt -e . langchain-openai "ray[data]"
	touch $@

.live/node/.installed:
	npm install --silent --no-package-lock --prefix $(@D) openai@7.79.0
	touch $@

LIVE := $(foreach name,llama ollama python node,.live/$(name)/.installed)
test-live: $(LIVE) .venv/.developing
	THINKROOM_LLAMA_SERVER=.live/llama/bin/llama-server THINKROOM_OLLAMA=.live/ollama/bin/ollama \
		THINKROOM_LIVE_PYTHON=.live/python/bin/python THINKROOM_NODE_MODULES=.live/node/node_modules \
		$(BIN)/pytest -q tests/live
