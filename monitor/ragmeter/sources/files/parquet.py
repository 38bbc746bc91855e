"""The rows of a Parquet file."""

from ragmeter.model.event import InvalidEventError, Position
from ragmeter.settings.base import SettingsError
from ragmeter.settings.extras import import_extra
from ragmeter.sources.files.json_rows import Rows
from ragmeter.sources.files.streams import BLOCK, Content, check_ratio

BATCH_ROWS = 16


def rows(content: Content, name: str) -> Rows:
    try:
        parquet = import_extra("pyarrow.parquet", extra="parquet", setting="Parquet")
    except SettingsError as error:
        raise InvalidEventError("bad_file", str(error)) from None
    from pyarrow import ArrowException

    with content.seekable_copy() as copy:
        packed = copy.tell()
        try:
            file = parquet.ParquetFile(copy, buffer_size=BLOCK, pre_buffer=False)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_ratio(sum(group.total_byte_size for group in groups), packed)
            batches = file.iter_batches(BATCH_ROWS, use_threads=False)
            found = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
            for number, row in enumerate(found, 1):
                yield Position(file=name, row=number), row
        except InvalidEventError:
            raise
        except (ArrowException, OSError, ValueError, OverflowError):
            raise InvalidEventError("bad_file", "the Parquet is damaged or cut short") from None
