PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint fuzz bench snapshots gpu-kit

demo: .venv/installed-samples
	$(BIN)/python samples/train_digits.py

test: .venv/installed-dev
	$(BIN)/pytest -n auto -ra -m "not slow"

test-all: .venv/installed-dev
	$(BIN)/pytest -n auto -ra

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fuzz: .venv/installed-dev
	$(BIN)/python -m fuzz $(OPTIONS)

# NumPy's threads would spin through the next contender's turn.
bench: .venv/installed-bench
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
