import click
import msgspec

from gpurig.cli.output import emit_json
from gpurig.profiles import Profile


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of a profile, for editors."""
    emit_json({"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Profile)})
