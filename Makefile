.PHONY: demo test test-wheel test-mpich test-slurm test-oar test-slurm-mpich test-oar-mpich test-long bench-network bench-python scaling lint format

# The main job: under mpirun where MPI can be built against, and in one process otherwise.
demo:
	scripts/demo

test:
	scripts/install-tools
	cargo test --locked --features gpu,onnx
	scripts/python-tools
	target/python/bin/pytest --quiet analysis
	target/python/bin/pytest --quiet python/tests tests/page

test-wheel:
	scripts/wheel
	tests/wheel target/wheels/gridrace-*.whl

test-mpich:
	scripts/install-tools libmpich-dev
	MPICC=mpicc.mpich CARGO_TARGET_DIR=target/mpich cargo build --locked --examples
	MPICC=mpicc.mpich MPIRUN=mpirun.mpich CARGO_TARGET_DIR=target/mpich cargo test --locked --test cli

test-slurm test-oar: test-%:
	scripts/install-tools jq
	cargo build --locked
	tests/clusters/campaign $* target/debug/gridrace
	tests/clusters/campaign $* target/debug/gridrace faults

test-slurm-mpich test-oar-mpich: test-%-mpich:
	scripts/install-tools jq libmpich-dev
	MPICC=mpicc.mpich CARGO_TARGET_DIR=target/mpich cargo build --locked
	tests/clusters/campaign $* target/mpich/debug/gridrace short
	tests/clusters/campaign $* target/mpich/debug/gridrace faults

test-long:
	python3 -m venv target/pytorch
	target/pytorch/bin/pip install --quiet --requirement examples/pytorch/requirements.txt
	cargo test --locked --features onnx --test cli -- --ignored --nocapture --test-threads 1 --skip network::

bench-network:
	cargo test --locked --test cli -- --ignored --nocapture network::

bench-python:
	cargo build --release --locked
	scripts/python-tools
	GRIDRACE=target/release/gridrace PYTHONPATH=python target/python/bin/python tests/benchmark.py target/benchmark

scaling:
	cargo test --locked --lib -- --ignored --nocapture --test-threads 1 efficiency

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets --features gpu,onnx -- -D warnings
	# Also without the features that the tests' dependencies turn on.
	cargo clippy --locked --no-default-features -- -D warnings
	grep -rlE '^#!.*\b(ba)?sh\b' .ci oar scripts slurm tests | xargs shellcheck
	scripts/python-tools
	target/python/bin/ruff check .
	target/python/bin/ruff format --check .
	cd analysis && ../target/python/bin/mypy
	target/python/bin/mypy --strict --cache-dir target/mypy python/gridrace
	target/python/bin/mypy --strict --cache-dir target/mypy examples/own-engine
	target/python/bin/mypy --strict --cache-dir target/mypy examples/program
	# CI has no PyTorch.
	target/python/bin/mypy --strict --ignore-missing-imports --allow-subclassing-any --cache-dir target/mypy examples/pytorch

format:
	cargo fmt
	scripts/python-tools
	target/python/bin/ruff format .
