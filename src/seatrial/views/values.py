"""A recorded value, in a few characters."""


def value_text(value: object) -> str:
    match value:
        case None:
            return "none"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
        case list():
            return f"[{', '.join(map(value_text, value))}]"
    return str(value)
