import pytest

from turnkeep.models.contract import ModelError
from turnkeep.models.local.quantisations import choose

SPLIT = ["Q6_K/m-Q6_K-00001-of-00002.gguf", "Q6_K/m-Q6_K-00002-of-00002.gguf"]


@pytest.mark.parametrize(
    ("files", "wanted", "chosen"),
    [
        (["m-F16.gguf", "m-Q2_K.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf"], None, ["m-Q4_K_M.gguf"]),
        (["m.fp16.gguf", "m.q8_0.gguf", "README.md"], None, ["m.q8_0.gguf"]),
        (["m-Q4_K_M.gguf", "m-Q5_K_M.gguf"], "q5_k_m", ["m-Q5_K_M.gguf"]),
        (["m-Q6_K_L.gguf", "m-Q6_K.gguf"], "Q6_K", ["m-Q6_K.gguf"]),
        (["m-BF16.gguf", "m-F16.gguf"], "F16", ["m-F16.gguf"]),
        (["m-IQ4_XS.gguf", "m-UD-Q4_K_XL.gguf"], "IQ4_XS", ["m-IQ4_XS.gguf"]),
        (["qwen3-q4_0-qat-Q8_0.gguf", "qwen3-Q4_0.gguf"], "Q8_0", ["qwen3-q4_0-qat-Q8_0.gguf"]),
        (["model.gguf"], None, ["model.gguf"]),
        (SPLIT[::-1], None, SPLIT),
        (["m-Q6_K.gguf", *SPLIT], None, ["m-Q6_K.gguf"]),
        (
            ["mmproj-Q8_0.gguf", "m-mmproj-F16.gguf", "imatrix.gguf", "long-name-Q2_K.gguf"],
            None,
            ["long-name-Q2_K.gguf"],
        ),
    ],
)
def test_the_right_files_are_chosen(files, wanted, chosen):
    assert choose("owner/m", files, wanted) == chosen


def test_an_unknown_quantisation_lists_those_there_are():
    with pytest.raises(ModelError, match=r"no quantisation F16\. It has Q4_0, Q6_K\."):
        choose("owner/m", ["m-Q4_0.gguf", "mmproj-F16.gguf", *SPLIT], "F16")


def test_a_split_model_with_a_part_missing_is_refused():
    with pytest.raises(ModelError, match="lacks some parts of Q6_K"):
        choose("owner/m", SPLIT[1:], None)
