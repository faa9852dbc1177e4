"""Rebuild the bundled models: python scripts/build_models.py --data DIR

hmmfast/data/CREDITS.md says what DIR holds and where each file comes from. Needs the jieba extra.
"""

from pathlib import Path

import click
import segmenter_model
import tagger_models
import variants_table

from hmmfast._support.model_file import BUNDLED_FOLDER


@click.command()
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of public corpora.",
)
def main(data: Path) -> None:
    """Rebuild the models in hmmfast/data."""
    # In place and in this order, since each step loads what the ones before it wrote.
    for step in (variants_table, segmenter_model, tagger_models):
        step.build(data, BUNDLED_FOLDER)


if __name__ == "__main__":
    main()
