from collections.abc import Callable, Iterable

def read_columns(
    lines: Iterable[tuple[int, str]],
    read_other_line: Callable[[int, str], Iterable[tuple[str, int | None, str | None]]],
) -> tuple[list[str], list[int | None], list[str | None]]: ...
