"""A lab's catalog.yaml: records to add, and corrections to shipped ones."""

from pathlib import Path
from typing import Any

import msgspec

from gpurig.base.errors import InputError
from gpurig.base.redaction import quote_input
from gpurig.base.text import listed
from gpurig.catalog import Catalog
from gpurig.config import documents
from gpurig.model.architecture import Architecture

# The fields that tell a table's records apart, with the value of each that may be left out.
_KEYS: dict[str, dict[str, Any]] = {
    "gpus": {"pci_id": None},
    "drivers": {"branch": None},
    "cuda": {"version": None},
    "cudnn": {"version": None, "cuda_major": None},
    "frameworks": {"name": None},
    "builds": {"name": None, "version": None, "variant": None, "origin": "official", "arch": None},
    "packages": {"name": None},
    "releases": {"package": None, "version": None, "published_as": "", "cuda": "auto"},
    "features": {"name": None},
    "djl": {"version": None},
    "systems": {"id": None},
    "other_systems": {"name": None, "release": ""},
    "offers": {
        "kind": None,
        "version": None,
        "via": None,
        "systems": (),
        "modules": None,
        "cuda_major": None,
        "cuda": None,
        "arch": None,
    },
}


def apply(shipped: Catalog, path: Path) -> Catalog:
    tables = {}
    for table, changes in documents.read(path, Catalog).items():
        records = list(getattr(shipped, table))
        kind = type(records[0])
        for number, change in enumerate(changes, 1):
            key = _key(table, change)
            position = next((i for i, r in enumerate(records) if _key(table, msgspec.structs.asdict(r)) == key), None)
            base = {} if position is None else msgspec.to_builtins(records[position])
            try:
                record = msgspec.convert(base | {"source": [*base.get("source", ()), path.name]} | change, kind)
            except msgspec.ValidationError as error:
                raise InputError(
                    f"{path}: {table}, record {number}: {error}.",
                    f"Give a new record all its fields. To correct a shipped one, give its {listed(_KEYS[table])}.",
                ) from None
            if position is None:
                records.append(record)
            else:
                records[position] = record
        tables[table] = tuple(records)
    corrected = msgspec.structs.replace(shipped, **tables)
    _refuse_unknown_bases(corrected, path)
    return corrected


def _refuse_unknown_bases(catalog: Catalog, path: Path) -> None:
    bases = [system.id for system in catalog.systems if not system.based_on]
    for system in catalog.systems:
        if system.based_on and system.based_on not in bases:
            message = f"{path}: systems, {system.id}: it cannot be based on {quote_input(system.based_on)}."
            raise InputError(message, f"Use {listed(bases, 'or')}.")


def _key(table: str, fields: dict[str, Any]) -> bytes:
    # A record for both CPUs goes by the first, so that a correction need not name them.
    fields = fields | {"arch": next(iter(fields.get("arch", ())), Architecture.X86_64)}
    return msgspec.json.encode([fields.get(name, default) for name, default in _KEYS[table].items()])
