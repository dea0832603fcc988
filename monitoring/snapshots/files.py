"""Writing a file whose name says what it holds, on any fsspec file system."""

import os
import uuid
from contextlib import suppress
from typing import Any

from fsspec.implementations.local import LocalFileSystem


def write_atomically(filesystem: Any, path: str, data: bytes) -> None:
    """Write so that no reader, and no crash, ever sees a part of the file under its name.

    All who write to one path must write the same content, since either may win.
    """
    if filesystem.async_impl:
        # An object store: an upload is whole or absent, and the bucket may forbid deletions.
        filesystem.pipe_file(path, data)
        return
    folder, _, name = path.rpartition("/")
    filesystem.makedirs(folder, exist_ok=True)
    draft = f"{path}.{uuid.uuid4().hex}.tmp"
    try:
        with filesystem.open(draft, "wb") as file:
            file.write(data)
            if isinstance(filesystem, LocalFileSystem):
                file.flush()
                os.fsync(file.fileno())
        filesystem.mv(draft, path)
    except Exception as error:
        with suppress(Exception):
            filesystem.rm_file(draft)
        # Another writer that finished first has cleared our draft away.
        if not (isinstance(error, FileNotFoundError) and filesystem.exists(path)):
            raise
    for other in filesystem.ls(folder, detail=False):
        if other.rpartition("/")[2].startswith(f"{name}."):  # left by a writer that was killed
            with suppress(OSError):
                filesystem.rm_file(other)
