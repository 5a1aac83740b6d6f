from pathlib import Path

import pytest

from nerloom.base.errors import InputError
from nerloom.config import load_config, parse_override
from nerloom.config.systems import plan_systems
from nerloom.recipes import RECIPES

CLEAN = "recipe: memory\ndata:\n  train: a.conll\n  gazetteers: [x, y]\ntrain:\n  folds: 3\n"


@pytest.fixture
def load(tmp_path):
    def load(content, overrides=None):
        path = tmp_path / "config.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(path, overrides)

    return load


def test_paths_are_relative_to_the_file_and_overrides_to_the_working_folder(load, tmp_path):
    config = load(CLEAN, {"data.test": "t.conll"})
    assert [each.path for each in config.data.train] == [tmp_path / "a.conll"]
    assert config.data.gazetteers == [tmp_path / "x", tmp_path / "y"]
    assert config.storage == tmp_path / ".nerloom"
    assert [each.path for each in config.data.test] == [Path.cwd() / "t.conll"]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n# mine\n{CLEAN}\n\nharvest:\nlanguage:\nstorage:\n",
        CLEAN.replace("folds: 3", "folds: '3'  ").replace("  gaz", "  dev:\n  gaz"),
    ],
)
def test_a_config_as_people_save_it_reads_as_the_clean_one(load, saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("harvset: {}", r'config.yaml:7: harvset: unknown key. Did you mean "harvest"\?'),
        ("harvest:\n  max_entopy: 1", r':8: harvest.max_entopy: unknown key. Did you mean "max_entropy"\?'),
        ("encoding: latin-1", r':7: encoding: unknown key. Did you mean "data.encoding"\?'),
        ("harvest:\n  min_confidence: 7", ":8: harvest.min_confidence: should be less than or equal to 1"),
        ("harvest: 3", ":7: harvest: should be a section"),
        ("systems:\n  initial: {setings: {}}", 'Did you mean "settings"'),
        ("systems:\n  initial:\n    settings: {metrik: mvdm}", r':9: .*Did you mean "metric"'),
        ("systems:\n  initial:\n    settings: {k: 0}", ":9: systems.initial.settings: k is 0"),
        ("systems:\n  stacking: {builds_on: [seed_list]}", 'Did you mean "seed_lists"'),
        ("systems:\n  initial: {learner: cfr}", ':8: systems.initial.learner: .*Did you mean "crf"'),
        ("systems:\n  stakcing: {window: 1}", 'Did you mean "stacking"'),
        ("systems:\n  initial: {features: [loacl]}", 'Did you mean "local"'),
        ("featurize:\n  sets:\n    seed_bits: ['lowr[0]']", 'Did you mean "lower"'),
        ("featurize:\n  sets:\n    seed_bits: [lower]", "is no template"),
        ("tune:\n  grids:\n    initial: {vote: [loudest]}", "tune.grids.initial.vote: should be 'majority'"),
        ("train:\n  folds: 4", ':7: "train" was already set on line 5'),
        ("language: english", ":7: language: should be an ISO 639 code"),
        ("systems:\n  x: {learner: crf, features: local, settings: {rate: 2000}}", "training diverges"),
        ("harvest:\n\tmax_words: 1", ":8: this is not valid YAML"),
    ],
)
def test_a_bad_setting_gets_its_line_and_a_remedy(load, lines, message):
    with pytest.raises(InputError, match=message):
        load(CLEAN + lines)


def test_training_data_is_required_and_a_recipe_must_exist(load):
    with pytest.raises(InputError, match=r"data\.train: is missing"):
        load("recipe: fast")
    with pytest.raises(InputError, match='Did you mean "memory"'):
        load(CLEAN.replace("memory", "memroy"))


@pytest.mark.parametrize(
    ("written", "code"), [("no", "no"), ("DE", "de"), ("zh-Hant", "zh"), ("en_GB", "en")]
)
def test_language_codes_as_people_write_them(load, written, code):
    assert load(f"{CLEAN}language: {written}").language == code


def test_the_user_outranks_the_recipe_for_a_language_which_outranks_the_recipe(load):
    assert load(CLEAN).for_language("en").harvest.max_words == 2_000_000
    assert load(CLEAN).for_language("de").harvest.max_words == 250_000
    assert (
        load(CLEAN, dict([parse_override("harvest.max_words=9")])).for_language("de").harvest.max_words == 9
    )


def test_a_system_inherits_features_settings_and_tuning_unless_its_learner_differs(load):
    systems = plan_systems(load(CLEAN, {"systems.other": {"like": "stacking", "learner": "crf"}}))
    assert systems["unannotated"].features == ("memory_paper", "seed_bits", "tag_window")
    assert (systems["unannotated"].settings["k"], systems["unannotated"].tuned_as) == (5, "seed_lists")
    assert (systems["other"].settings, systems["other"].tuned_as) == ({}, None)


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_is_valid(load, recipe):
    assert plan_systems(load(CLEAN, {"recipe": recipe}))


def test_a_recipe_may_extend_one_that_extends_another(load, tmp_path):
    (folder := tmp_path / "recipes").mkdir()
    (folder / "team.yaml").write_text("extends: accurate\nseed: 7\nharvest: {max_words: 5}")
    (folder / "mine.yaml").write_text("extends: team.yaml\nseed: 8")
    config = load(CLEAN.replace("memory", "recipes/mine.yaml"))
    assert (config.seed, config.harvest.max_words) == (8, 5)
    assert config.for_language("zh").systems == load(CLEAN, {"recipe": "accurate"}).for_language("zh").systems


def test_recipes_that_extend_each_other_are_refused(load, tmp_path):
    (tmp_path / "a.yaml").write_text("extends: b.yaml")
    (tmp_path / "b.yaml").write_text("extends: ./a.yaml")
    with pytest.raises(InputError, match=r"circle: a\.yaml extends b\.yaml extends a\.yaml"):
        load(CLEAN.replace("memory", "a.yaml"))
