"""Which models are kin. A judge tends to favour answers from its own family."""

import re

_FAMILIES = {
    "Claude": "claude|opus|sonnet|haiku",
    "GPT": r"gpt|chatgpt|codex|o\d",
    "Gemini": "gemini|gemma",
    "DeepSeek": "deepseek",
    "Llama": "llama|codellama",
    "Mistral": "mistral|mixtral|codestral|devstral|magistral|ministral",
    "Qwen": "qwen|qwq",
    "Kimi": "kimi|moonshot",
    "GLM": "glm|chatglm",
}


def shared_family(one: str, other: str) -> str | None:
    """A family of both, going by their names. A distilled model may belong to two."""
    return min(_families(one) & _families(other), default=None)


def _families(model: str) -> set[str]:
    # What comes before a slash is a provider, which may serve any family.
    name = model.rpartition("/")[2].lower()
    known = {
        family
        for family, words in _FAMILIES.items()
        if re.search(rf"(?<![a-z0-9])({words})(?![a-z])", name)
    }
    return known or set(re.findall(r"[a-z]+", name)[:1])
