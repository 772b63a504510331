PYTHON ?= python3
BIN := .venv/bin
# The workers fill the cores without NumPy's threads, and each subprocess needs cached bytecode.
PYTEST := OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto -ra
SLOW_TOOLS := chromium actionlint
export PATH := $(PATH):$(CURDIR)/build/tools/bin

.PHONY: demo test test-all lint fuzz bench snapshots gpu-kit

demo: .venv/installed-samples
	$(BIN)/python samples/train_digits.py

test: .venv/installed-dev
	$(PYTEST) -m "not slow"

test-all: .venv/installed-dev .venv/installed-clusters
	@for tool in $(SLOW_TOOLS); do command -v $$tool >/dev/null || { \
	  echo "The tests that need $$tool cannot run. \`.ci/run test-all\` installs it."; \
	  test -z "$$CI" || exit 1; }; done
	$(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fuzz: .venv/installed-dev
	$(BIN)/python -m fuzz $(OPTIONS)

# NumPy's threads would spin through the next contender's turn.
bench: .venv/installed-bench $(if $(filter serving,$(OPTIONS)),.venv/installed-serving)
	OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/python benchmarks/run.py $(OPTIONS)

gpu-kit: .venv/installed-dev
	rm -rf build/gpu-kit
	PYTHONPATH=tests $(BIN)/python benchmarks/gpu_kit.py build/gpu-kit

snapshots: .venv/installed-dev
	$(BIN)/pytest tests/test_snapshots.py --update-stablehlo

.venv/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
