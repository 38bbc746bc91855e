"""The types of settings that name a server or log in to one."""

from typing import Annotated

from pydantic import BeforeValidator, Field, SecretStr


def _credential(value: object) -> object:
    if isinstance(value, int | float):  # YAML has already read 0123 as 83
        raise ValueError("expected text; put it in quotes")
    # A Secret that was made with `echo` ends in a line break.
    return value.rstrip("\r\n") if isinstance(value, str) else value


Login = Annotated[str, BeforeValidator(_credential)]
Password = Annotated[SecretStr, BeforeValidator(_credential)]
# Without a user and password in it, since an address is no secret.
Url = Annotated[str, Field(pattern=r"^https?://[^\s/@]+(/[^\s@]*)?$")]
