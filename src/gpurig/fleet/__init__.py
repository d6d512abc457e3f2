"""Running over an inventory: each host's plan, its execution, and the report."""
