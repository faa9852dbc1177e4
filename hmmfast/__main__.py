"""The `hmmfast` command as a process of its own, which `python -m hmmfast` is too."""

import gc


def run() -> None:
    # Starting and ending make little garbage, and looking for it would take a tenth of their time.
    gc.set_threshold(50_000)
    from hmmfast.cli import main

    try:
        main(prog_name="hmmfast")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
