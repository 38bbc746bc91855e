"""Gets a model ready to run. Nothing else in ragmeter contacts the Hugging Face hub."""

import shutil
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

from ragmeter.reranker.encoder import CrossEncoder
from ragmeter.reranker.folder import SOURCE_FILES, ModelError, cached, is_ready
from ragmeter.reranker.prepare import prepare


def fetch(model: str, output: Path | None = None) -> Path:
    """Returns a folder that has been seen to work. `model` is a name on the hub, or a folder."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        source, folder = _download(model), output or cached(model)
        prepare(source, folder)
    elif output and is_ready(folder):
        folder = shutil.copytree(folder, output, dirs_exist_ok=True)
    elif output:
        prepare(folder, output)
        folder = output
    CrossEncoder(folder)
    return folder


def _download(name: str) -> Path:
    try:
        return Path(snapshot_download(name, allow_patterns=list(SOURCE_FILES)))
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise ModelError("neither a folder nor a model that the hub lets you read") from error
    except Exception as error:  # the hub's client lets the errors of its HTTP library through
        raise ModelError(f"the download failed: {' '.join(str(error).split())}") from error
