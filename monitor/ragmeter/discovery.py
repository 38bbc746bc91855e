"""Finds the scorers and codecs, so that adding one means adding a file."""

import inspect
import pkgutil
from importlib import import_module
from types import ModuleType
from typing import Any


def implementations(package: ModuleType, *bases: type) -> list[Any]:
    """The concrete subclasses of the bases that the package's own modules define."""
    modules = (
        import_module(f"{package.__name__}.{found.name}")
        for found in pkgutil.iter_modules(package.__path__)
    )
    return [
        member
        for module in modules
        for _, member in inspect.getmembers(module, inspect.isclass)
        if member.__module__ == module.__name__
        and issubclass(member, bases)
        and not inspect.isabstract(member)
    ]
