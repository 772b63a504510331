PYTHON ?= python3
BIN := .venv/bin
DEVELOPMENT := .venv/installed-dev
BENCHMARKS := .venv/installed-bench $(if $(filter serving c,$(OPTIONS)),.venv/installed-serving)
# With build/site.tar.xz unpacked here, test-gpu and bench use that and the machine's own Python.
ifneq ($(wildcard site/iree),)
BIN := $(dir $(shell command -v $(PYTHON)))
DEVELOPMENT :=
BENCHMARKS :=
export PYTHONPATH := $(CURDIR)/site:$(CURDIR)/src:$(CURDIR)/lowering
endif
SECONDS ?= 600
PACKED_PYTHON ?= 3.12
PACKED := 'iree-base-compiler==3.14.*' 'iree-base-runtime==3.14.*' 'ml_dtypes==0.6.*' cloudpickle \
  iniconfig markdown-it-py mdurl msgspec opt_einsum optree packaging platformdirs pluggy pygments \
  pytest rich safetensors typing_extensions
# The workers fill the cores without NumPy's threads, and each subprocess needs cached bytecode.
PYTEST := OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto -ra
SLOW_TOOLS := chromium actionlint
export PATH := $(PATH):$(CURDIR)/build/tools/bin

.PHONY: demo test test-all lint fuzz bench snapshots test-gpu gpu-pack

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
bench: $(BENCHMARKS)
	OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/python benchmarks/run.py $(OPTIONS)

test-gpu: $(DEVELOPMENT)
	$(BIN)/python tests/on_gpus.py --seconds $(SECONDS)

# For a machine with no network. PACKED_PYTHON is the version that it has.
gpu-pack: .venv/installed-dev
	rm -rf build/pack && mkdir -p build/pack/wheels
	$(BIN)/pip download --quiet --no-deps --only-binary=:all: --python-version $(PACKED_PYTHON) \
	  --platform manylinux_2_28_x86_64 --platform manylinux_2_27_x86_64 --platform manylinux2014_x86_64 \
	  --dest build/pack/wheels $(PACKED)
	for wheel in build/pack/wheels/*.whl; do $(BIN)/python -m zipfile -e $$wheel build/pack/site; done
	rm -r build/pack/site/iree/_runtime_libs_tracy
	chmod +x build/pack/site/iree/compiler/_mlir_libs/iree-* build/pack/site/iree/_runtime_libs/iree-*
	strip build/pack/site/iree/compiler/_mlir_libs/libIREECompiler.so
	tar cf - -C build/pack site | xz -T0 --x86 --lzma2=preset=6,dict=64MiB > build/site.tar.xz

snapshots: .venv/installed-dev
	$(BIN)/pytest tests/test_snapshots.py --update-stablehlo

.venv/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
