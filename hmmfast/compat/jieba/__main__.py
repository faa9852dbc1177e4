"""`python -m hmmfast.compat.jieba`: jieba's command line."""

import os
import sys
from argparse import ArgumentParser, Namespace

from hmmfast._native.system import BROKEN_PIPE_EXIT, is_broken_pipe, use_utf8_streams
from hmmfast._support.text_files import check_encoding, read_lines
from hmmfast.compat import jieba
from hmmfast.errors import HmmfastError


def parse_arguments() -> Namespace:
    parser = ArgumentParser(
        prog="python -m hmmfast.compat.jieba", description="Cut each line as jieba does."
    )
    add = parser.add_argument
    add("filename", nargs="?", default="-", help="the text to cut (default: standard input)")
    add(
        *("-d", "--delimiter"),
        metavar="DELIM",
        nargs="?",
        default=" / ",
        const=" ",
        help="what goes between words (default: ' / '; a space for the bare flag)",
    )
    add(
        *("-p", "--pos"),
        metavar="DELIM",
        nargs="?",
        const="_",
        help="follow each word with DELIM ('_' for the bare flag) and its part of speech",
    )
    add("-D", "--dict", help="a main dictionary in place of jieba's")
    add("-u", "--user-dict", help="words to add to the main dictionary")
    add("-a", "--cut-all", action="store_true", help="list every word; not with --pos")
    add("-n", "--no-hmm", action="store_true", help="don't guess at unknown words")
    add("-q", "--quiet", action="store_true", help="no effect: loading is always quiet")
    add("--encoding", default="utf-8", help="of input, output and user words (default: utf-8)")
    add("-V", "--version", action="version", version=f"Jieba {jieba.__version__}")
    return parser.parse_args()


def cut_lines(options: Namespace) -> None:
    sys.stdout.reconfigure(encoding=check_encoding(options.encoding))  # type: ignore[union-attr]
    jieba.initialize(options.dict)
    if options.user_dict:
        jieba.load_userdict(options.user_dict, encoding=options.encoding)
    for _, line in read_lines(options.filename, options.encoding):
        if options.pos:
            pairs = jieba.posseg.lcut(line, not options.no_hmm)
            words = [f"{pair.word}{options.pos}{pair.flag}" for pair in pairs]
        else:
            words = jieba.lcut(line, options.cut_all, not options.no_hmm)
        print(options.delimiter.join(words))


if __name__ == "__main__":
    use_utf8_streams()
    try:
        cut_lines(parse_arguments())
        sys.stdout.flush()
    except (HmmfastError, OSError) as error:
        if isinstance(error, OSError) and is_broken_pipe(error):
            os._exit(BROKEN_PIPE_EXIT)  # quietly, as under `| head`
        sys.exit(f"Error: {error}")
