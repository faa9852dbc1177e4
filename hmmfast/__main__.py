"""`python -m hmmfast`, the same as the `hmmfast` command."""

from hmmfast.cli import main

if __name__ == "__main__":
    main(prog_name="hmmfast")
