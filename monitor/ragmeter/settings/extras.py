"""Libraries that only some settings need, and that are installed as extras."""

import importlib
from types import ModuleType

from ragmeter.settings.base import SettingsError


def import_extra(module: str, *, extra: str, setting: str) -> ModuleType:
    """Imports the module that `setting` needs, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        install = f"pip install '.[{extra}]' in ragmeter's folder"
        raise SettingsError(f"{setting}: this needs {module}; run {install}") from None
