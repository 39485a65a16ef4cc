"""The estimate of tokens errs high, but not wildly."""

import pytest

from turnkeep.models.tokens import estimate, estimate_tokens

# The counts are those of the tokenizer of ibm-granite/granite-4.0-350m.
COUNTED = [
    (
        "The server stores each prompt before it answers, so a crash in the middle of a reply "
        "costs the reader nothing at all.",
        25,
    ),
    ("服务器在回答之前先保存每一条提示，所以即使在回答中途崩溃，读者也不会丢失任何内容。", 43),
    ("Сервер сохраняет каждый запрос до ответа, поэтому сбой ничего не стоит читателю.", 33),
    (
        '{"id": "7f3a9c1e-5b8d-4046-a1f2-90cc31d7e6b4", "price": 129.95, "tags": ["new", "sale"], "stock": null}',
        57,
    ),
    ("def total(items):\n    return sum(item.price * item.count for item in items if item.count > 0)\n", 23),
    ("q83vEjRWeJCrze8SNFZ4kKvN7xI0VniQm9zK3pLw8TgYhB2uXc5RfA==", 49),
]


@pytest.mark.parametrize(
    ("text", "tokens"), COUNTED, ids=["english", "chinese", "russian", "json", "code", "base64"]
)
def test_the_estimate_is_a_little_above_the_real_count(text, tokens):
    assert tokens <= estimate(text) <= 1.7 * tokens


async def test_long_and_odd_texts_are_counted():
    empty, odd, short, long = await estimate_tokens(["", "\ud83d\x00", "你好 " * 100, "你好 " * 100_000])
    assert (empty, odd > 0) == (0, True)
    assert long == pytest.approx(1000 * short, rel=0.01)
