"""Make pyinfra's inventories in a time that grows no faster than the number of hosts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pyinfra.api import Host, Inventory


class HostList(list[Host]):
    """This is a list that knows at once whether it has a host. pyinfra asks its lists that for every host."""

    def __init__(self, hosts: Iterable[Host] = ()) -> None:
        super().__init__(hosts)
        self._members = set(self)

    def append(self, host: Host) -> None:
        super().append(host)
        self._members.add(host)

    def __contains__(self, host: object) -> bool:
        return host in self._members


class _LinearInventory(Inventory):
    """This is an inventory that takes no longer for each host the more hosts it has."""

    def make_hosts_and_groups(self, names: Any, groups: Any) -> None:
        self.groups = defaultdict(HostList)
        super().make_hosts_and_groups(names, groups)


def inventory_of(hosts_by_group: Mapping[str, object]) -> Inventory:
    groups: dict[str, Any] = {group: (hosts, {}) for group, hosts in hosts_by_group.items()}
    return _LinearInventory(groups.get("all", ([], {})), **groups)  # type: ignore[no-untyped-call]


def load_inventory(name: str) -> Inventory:
    """Load an inventory file, a list of hosts or a connector's name, as pyinfra's command line does."""
    # Importing this patches the standard library for gevent, which only a run that loads an inventory should do.
    from pyinfra_cli import inventory as loader

    def with_all(path: str, read: Callable[[str], dict[str, Any]] = loader._get_groups_from_filename) -> dict[str, Any]:
        """Add the group `all`, which pyinfra would gather by searching its list once for each host."""
        groups = read(path)
        lists = (each[0] if isinstance(each, tuple) else each for each in groups.values())
        names = dict.fromkeys(host[0] if isinstance(host, tuple) else host for hosts in lists for host in hosts)
        return {"all": list(names)} | groups

    original = dict(vars(loader))
    vars(loader).update(_get_groups_from_filename=with_all, Inventory=_LinearInventory)
    try:
        inventory: Inventory = loader.make_inventory(name, cwd=str(Path.cwd()))
    finally:
        vars(loader).update(original)
    return inventory
