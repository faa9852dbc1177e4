"""JSON Lines and delimited tables through a corpus job."""

import json
from contextlib import suppress
from pathlib import Path

from hmmfast import HmmfastError
from hmmfast.corpus import Job, convert_files

from ._tools import bundled, small_tagger, text_target, written


@text_target(
    '{"text": "小明\\n\\ud83d\\ude00", "id": 1}\n{"text": null}\n', 'id,text\n1,"小明,""是""\n人"\n'
)
def records(data, folder):
    job = Job(bundled(), small_tagger(), offsets=True)
    for suffix in ("jsonl", "csv", "tsv"):
        source, output = written(data, folder, f"input.{suffix}"), Path(folder, f"output.{suffix}")
        with suppress(HmmfastError):
            convert_files(source, output, job, threads=1)
            if suffix == "jsonl":
                for line in filter(bytes.strip, output.read_bytes().split(b"\n")):
                    # Unlike orjson, json takes the NaNs and lone surrogates that other fields keep.
                    assert "tokens" in json.loads(line.decode())
