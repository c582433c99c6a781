.PHONY: demo test test-mpich test-slurm test-oar test-long scaling lint

# The main job: under mpirun where MPI can be built against, and in one process otherwise.
demo:
	scripts/demo

test:
	scripts/install-tools
	cargo test --locked

test-mpich:
	scripts/install-tools libmpich-dev
	MPICC=mpicc.mpich MPIRUN=mpirun.mpich CARGO_TARGET_DIR=target/mpich cargo test --locked --test cli

test-slurm test-oar: test-%:
	scripts/install-tools jq
	cargo build --locked
	tests/clusters/campaign $* target/debug/gridrace

test-long:
	cargo test --locked --test cli -- --ignored --nocapture

scaling:
	cargo test --locked --lib -- --ignored --nocapture efficiency

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	# Also without the features that the tests' dependencies turn on.
	cargo clippy --locked --no-default-features -- -D warnings
	grep -rlE '^#!.*\b(ba)?sh\b' .ci oar scripts slurm tests | xargs shellcheck
