"""A rolling run: canaries first, so many at a time, and no further after too many failures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gevent.pool import Pool

T = TypeVar("T")


@dataclass(frozen=True)
class Rollout:
    canary: int = 0
    batch: int | None = None
    max_failures: int | None = None

    def run(self, hosts: Sequence[T], change: Callable[[T], str], skip: Callable[[T, str], None]) -> None:
        """`change` returns the host's status. A batch is a window: the next host starts when any one ends."""
        statuses: list[str] = []

        def one(host: T) -> None:
            failures = statuses.count("failed")
            if self.max_failures and failures >= self.max_failures:
                skip(host, f"{failures} {'host has' if failures == 1 else 'hosts have'} failed")
            else:
                statuses.append(change(host))

        Pool(self.batch).map(one, hosts[: self.canary])
        if {"failed", "pending"} & set(statuses):
            for host in hosts[self.canary :]:
                skip(host, "a canary was not proven")
        else:
            Pool(self.batch).map(one, hosts[self.canary :])
