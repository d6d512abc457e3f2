"""Read an inventory's files: INI, YAML, a folder of them, and the group_vars and host_vars beside them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gpurig import documents
from gpurig.errors import InputError
from gpurig.inventories import ini
from gpurig.inventories.tree import Tree, Variables

_YAML = (".yml", ".yaml", ".json")
_NOT_INVENTORIES = re.compile(r"\..*|.*(~|\.(orig|bak|swp|cfg|retry|pyc|md|txt|rst))|(group|host)_vars")


class Encrypted:
    """A value in Ansible's vault."""


class _Loader(yaml.SafeLoader):
    """11.10 is a version."""


_Loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: node.value)
_Loader.add_constructor("!unsafe", lambda _, node: node.value)
_Loader.add_constructor("!vault", lambda *_: Encrypted())


def load(path: Path) -> Tree:
    tree = Tree()
    files = sorted(f for f in path.iterdir() if not _NOT_INVENTORIES.fullmatch(f.name)) if path.is_dir() else [path]
    for file in files:
        text = documents.read_text(file)
        if text.startswith(("#!", "$ANSIBLE_VAULT")) or re.search(r"^plugin:", text, re.MULTILINE):
            fix = f"Save its hosts with `ansible-inventory -i {file} --list --yaml > hosts.yml`, and name that."
            raise InputError(f"{file} is a dynamic or encrypted inventory, which gpurig does not open.", fix)
        if file.suffix.lower() in _YAML or re.match(r"(\s*#.*\n)*\s*(---|\{|[\w-]+:\s*\n)", text):
            for name, group in _mapping(_yaml(text, file), file, "the file").items():
                _add_group(tree, str(name), group, file)
        else:
            ini.parse(text, file, tree)
    beside = path if path.is_dir() else path.parent
    groups = {group for host in tree.hosts for group in tree.groups_of(host)}
    for folder, names, table in ("group_vars", groups, tree.group_files), ("host_vars", tree.hosts, tree.host_files):
        for name in names if (beside / folder).is_dir() else ():
            for variables in _variable_files(beside / folder, name, tree):
                table[name].update(variables)
    settings = Path("ansible.cfg")
    for key in ("remote_user", "remote_port", "private_key_file", "ssh_args") if settings.is_file() else ():
        if re.search(rf"^{key}\s*=", documents.read_text(settings), re.MULTILINE):
            tree.remarks.append(f"{key} in ansible.cfg; put it in ~/.ssh/config")
    return tree


def _add_group(tree: Tree, name: str, group: object, file: Path) -> None:
    try:
        for key, value in _mapping(group, file, f"group {name}").items():
            content = _mapping({value: None} if isinstance(value, str) else value, file, f"{name}.{key}")
            if key == "vars":
                tree.groups[name].update(content)
            elif key == "hosts":
                for pattern, variables in content.items():
                    tree.add_hosts(str(pattern), name, _mapping(variables, file, f"host {pattern}"))
            elif key == "children":
                for child, below in content.items():
                    tree.add_child(name, str(child))
                    _add_group(tree, str(child), below, file)
            else:
                raise ValueError(f"{key!r} is none of hosts, vars and children")
    except ValueError as error:
        raise InputError(f"{file}: group {name}: {error}.", "Correct that entry.") from None


def _variable_files(folder: Path, name: str, tree: Tree) -> Iterator[Variables]:
    candidates = () if "/" in name or name.startswith(".") else (folder / f"{name}{end}" for end in ("", *_YAML))
    first = next(filter(Path.exists, candidates), None)
    for file in sorted(first.rglob("[!.]*")) if first and first.is_dir() else filter(None, [first]):
        if file.is_file() and (file == first or (file.suffix in ("", *_YAML) and not file.name.endswith("~"))):
            if (text := documents.read_text(file)).startswith("$ANSIBLE_VAULT"):
                tree.remarks.append(f"{file}, which is encrypted")
            else:
                yield _mapping(_yaml(text, file), file, "the file")


def _yaml(text: str, file: Path) -> object:
    with documents.yaml_errors(file):
        documents.refuse_excess(text, file)
        return yaml.load(text, _Loader)


def _mapping(value: object, file: Path, what: str) -> dict[Any, Any]:
    if not isinstance(value, dict | None):
        raise InputError(f"{file}: {what} is not made of `key: value` lines.", "End each host's name with a colon.")
    return value or {}
