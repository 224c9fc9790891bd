"""SQL that reads one cell as people type it."""


def number_in(cell: str) -> str:
    respelled = f"translate({cell}::varchar, ',\N{MINUS SIGN}\N{NO-BREAK SPACE}', '.- ')"
    return f"coalesce(try_cast({cell} as double), try_cast({respelled} as double))"


def mark_in(cell: str) -> str:
    """1 for a decimal point, 2 for a decimal comma, 3 for a comma that could also set off thousands."""
    thousands = rf"regexp_full_match({cell}, '\s*\D?[1-9]\d?\d?,\d\d\d\s*')"
    return f"(case when contains({cell}, '.') then 1 when contains({cell}, ',') then 2 + {thousands}::int else 0 end)"


def flag_in(cell: str) -> str:
    """The usual spellings are set apart, which makes them four times as quick to read."""
    word = f"try_cast(trim({cell}::varchar) as boolean)"
    number = f"case {number_in(cell)} when 0 then false when 1 then true end"
    usual = f"try_cast({cell}::varchar as boolean)"
    return f"case when {usual} is not null then {usual} else coalesce({word}, {number}) end"


def is_vector(kind: str) -> bool:
    return kind.endswith("]") and "INT" in kind


def label_in(cell: str, kind: str, whole: str) -> tuple[str, str]:
    """The cell as an integer, which is to be called `whole`, and its text unless that integer spells it."""
    if kind in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "BOOLEAN"):
        return f"{cell}::bigint", "null::varchar"
    if kind in ("FLOAT", "DOUBLE"):
        exact = f"case when {cell} = floor({cell}) and abs({cell}) < 9e18 then {cell}::bigint end"
        return exact, f"case when {whole} is null and not isnan({cell}) then {cell}::double::varchar end"
    if is_vector(kind):
        return "null::bigint", f"'(' || array_to_string({cell}, ',') || ',)'"
    text = f"{cell}::varchar"  # a failed cast is slow, and the digits sort before a colon
    return f"case when {text} < ':' then try_cast({text} as bigint) end", f"nullif({text}, {whole}::varchar)"
