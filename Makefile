PYTHON ?= python3
VENV ?= .venv
PY := $(VENV)/bin/python
SWEEP := $(PY) -m aucopt.run hydra/launcher=joblib

.PHONY: run test test-ray lint results studies bench

run: $(VENV)/.core
	$(PY) -m aucopt.run objective=nelder_mead dataset=credit

test: $(VENV)/.test
	$(PY) -m pytest -n 2 -m "not ray"

test-ray: $(VENV)/.test $(VENV)/.ray
	$(PY) -m pytest -m ray

lint: $(VENV)/.lint
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy

results: $(VENV)/.joblib
	$(SWEEP) experiment=compare dataset=credit study=credit
	$(SWEEP) experiment=compare dataset=iris study=iris
	$(SWEEP) -m objective=logistic dataset=credit_full seed='range(10)' study=regularisation
	$(SWEEP) experiment=regularisation
	$(PY) experiments/julia_post.py
	$(PY) experiments/false_alarms.py

studies: $(VENV)/.joblib
	$(SWEEP) experiment=suite
	$(SWEEP) experiment=imbalance
	$(SWEEP) experiment=pairs
	$(PY) experiments/search_quality.py

bench: $(VENV)/.bench
	$(PY) experiments/benchmark.py

$(PY):
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(PY)
	$(PY) -m pip install --quiet --editable .
	touch $@

# Each other marker file stands for the extra of its name.
$(VENV)/.%: pyproject.toml | $(PY)
	$(PY) -m pip install --quiet --editable ".[$*]"
	touch $@
