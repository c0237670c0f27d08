from itertools import permutations

import pytest

from c2t import ModelsUnavailable
from c2t.models.tokenization.vocabulary import Vocabulary
from tests import tiny_models
from tests.c2t.conftest import create_writer


@pytest.fixture(scope="module")
def directories_by_family(tmp_path_factory):
    root = tmp_path_factory.mktemp("families")
    return {
        family: (
            tiny_models.save_causal_lm(root / f"{family}-lm", family),
            tiny_models.save_masked_lm(
                root / f"{family}-mlm", family, "bert" if family == "wordpiece" else "roberta"
            ),
        )
        for family in tiny_models.TOKENIZER_BUILDERS
    }


@pytest.mark.parametrize(("lm", "mlm"), list(permutations(tiny_models.TOKENIZER_BUILDERS, 2)))
def test_model_pair_supports_all_tokenizer_family_combinations(directories_by_family, lm, mlm):
    writer = create_writer(directories_by_family[lm][0], directories_by_family[mlm][1])
    pair = writer.load("ru")
    for token_text in (" the", " на", ","):
        [token_id] = pair.vocabulary.encode_continuation(token_text)
        assert (
            pair.masked_lm.vocabulary.token_texts[pair.lm_to_mlm_token_map[token_id]].strip()
            == token_text.strip()
        )
    for method in ("classic", "smooth"):
        story = writer.write(
            "Кот вышел. | Old забор 🐈", method=method, lambda0=5, max_tokens=12, inflect=False
        )
        assert story.phrases[0].status == "exact"
        assert "##" not in story.text and "▁" not in story.text


def test_masked_lm_that_bypasses_lm_head_is_supported(directories_by_family, tmp_path):
    shape = {"embedding_size": 16, "intra_bottleneck_size": 16}
    mlm = tiny_models.save_masked_lm(tmp_path, "wordpiece", "mobilebert", **shape)
    story = create_writer(directories_by_family["byte-level"][0], mlm).write(
        "The cat. | old fence", max_tokens=12, inflect=False
    )
    assert story.phrases[0].status == "exact"


def test_token_map_matches_capitalized_token_in_uncased_vocabulary(directories_by_family):
    cased = Vocabulary.load(directories_by_family["byte-level"][0], 1200)
    uncased = Vocabulary.load(directories_by_family["wordpiece"][1], 1000)
    [token_id] = cased.encode_continuation(" It")
    assert uncased.token_texts[cased.build_token_map(uncased)[token_id]] == " it"


def test_load_rejects_wrong_model_type(directories_by_family):
    lm, mlm = directories_by_family["byte-level"]
    with pytest.raises(ModelsUnavailable, match="masked model, where a causal one is needed"):
        create_writer(mlm, mlm).load("en")
    with pytest.raises(ModelsUnavailable, match=str(lm)):
        create_writer(lm, lm).load("en")


def test_load_reports_missing_model_directory(tmp_path):
    with pytest.raises(ModelsUnavailable, match="no model folder"):
        create_writer(tmp_path / "lm", tmp_path / "mlm").load("ru")
