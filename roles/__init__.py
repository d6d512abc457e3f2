"""One folder a layer. Each exposes `steps(target)`; see docs/architecture.md."""
