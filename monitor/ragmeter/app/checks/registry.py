"""The Schema Registry."""

from ragmeter.app.terminal.findings import Finding
from ragmeter.decode.schemas.registry import RegistryError, registry_of
from ragmeter.settings.events import RegistrySettings


def check_registry(settings: RegistrySettings) -> list[Finding]:
    """Nothing is said unless one is set, since most topics hold JSON."""
    if not (registry := registry_of(settings)):
        return []
    try:
        registry.ping()
    except RegistryError as error:
        return [Finding("FAIL", "schema registry", str(error))]
    return [Finding("ok", "schema registry", f"{settings.url} answers")]
