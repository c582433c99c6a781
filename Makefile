.PHONY: demo test lint

# The main job: under mpirun where MPI can be built against, and in one process otherwise.
demo:
	scripts/demo

test:
	scripts/install-tools
	cargo test --locked

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --all-targets --no-default-features -- -D warnings
	grep -rlE '^#!.*\b(ba)?sh\b' .ci scripts tests | xargs shellcheck
