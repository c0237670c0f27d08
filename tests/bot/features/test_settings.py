import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.features.settings import parse_settings
from bot.storage.preferences import Preferences
from bot.text.i18n import LANGUAGES, Translator
from bot.text.render import render_refusal
from c2t.errors import Refusal
from c2t.options import OPTIONS, Options

INPUT_FRAGMENTS = [
    "k",
    "λ0",
    "length",
    "method",
    "язык",
    "lang",
    "planned",
    "ru",
    "auto",
    "classic",
    "plain",
]
INPUT_FRAGMENTS += [
    "=",
    ":",
    " ",
    ",",
    ";",
    "0,5",
    "20",
    "1e999",
    "nan",
    "-",
    "on",
    "reset",
    "\n",
    "٣",
]


async def get_job_options(bot_with_worker, user, chat=None):
    await user.send_text("/write a | b", chat)
    (job,) = await bot_with_worker.get_job_payloads()
    await user.send_text("/cancel", chat)
    return job.passages[0].options


async def test_preset_buttons_edit_panel_and_set_job_options(bot_without_worker):
    user = bot_without_worker.create_user()
    await user.send_text("/settings")
    assert [label for label in user.chat.last_bot_message.button_labels if "✓" in label] == [
        "📏 Medium ✓",
        "🧲 Steady ✓",
        "🎲 Lively ✓",
    ]
    assert [row[0]["text"][0] for row in user.chat.last_bot_message.keyboard[:5]] == [*"🎭📏🎓🧲🎲"]
    for label in ("Strong", "Wild", "Short", "Style: Any", "Bedtime", "Style: Bedtime", "Back"):
        await user.click_button(label)
    for label in ("More", "Classic", "Inflect", "Any order", "Plan", "🏅 Auto", "🏅 8"):
        await user.click_button(label)
    (panel,) = user.chat.bot_messages
    assert not any("lain" in label or "asked" in label for label in panel.button_labels)
    assert await get_job_options(bot_without_worker, user) == Options(
        lambda0=1,
        top_k=40,
        max_tokens=50,
        best_of=8,
        method="classic",
        style="bedtime",
        inflect=False,
        any_order=True,
        planned=True,
    )

    await user.click_button("Back")
    await user.click_button("Reset")
    assert await get_job_options(bot_without_worker, user) == Options()


@pytest.mark.parametrize(
    "raw_text", ["/settings lambda0=0,5 k=20", "/Settings λ0 = 0.5, K = 20", "λ0=0,5 k=20"]
)
async def test_settings_text_sets_arbitrary_values(bot_without_worker, raw_text):
    user = bot_without_worker.create_user(language="ru")
    await user.send_text(raw_text)
    assert "(λ0): 0,5" in user.chat.last_bot_message.text
    assert await get_job_options(bot_without_worker, user) == Options(lambda0=0.5, top_k=20)


@pytest.mark.parametrize(
    ("raw_text", "expected_text"),
    [
        ("k=20 lambda0=7", "from 0 to 5"),
        ("k=1,5", "whole number from 1 to 100"),
        ("method=plain", "one of: smooth, classic."),
        ("method=best", "one of: smooth, classic."),
        ("language=fr", "en, ru, auto"),
        ("colour=red", "There is no setting"),
        ("k=", "needs a value"),
        ("method=", "needs a value"),
        ("plan=", "needs a value"),
        ("language=", "needs a value"),
        ("=", "Write settings like this"),
        ("k=1 " * 1000, "too long"),
    ],
)
async def test_invalid_setting_reports_valid_values_and_changes_nothing(
    bot_without_worker, raw_text, expected_text
):
    user = bot_without_worker.create_user()
    await user.send_text(f"/settings {raw_text}")
    assert expected_text in user.chat.last_bot_message.text
    assert await get_job_options(bot_without_worker, user) == Options()


async def test_locale_follows_telegram_language_until_overridden(bot_without_worker):
    user = bot_without_worker.create_user(language="de")
    await user.send_text("/settings")
    await user.click_button("More")
    await user.click_button("Русский")
    assert "Метод" in user.chat.last_bot_message.text
    await user.send_text("/start")
    assert "Я сочиняю" in user.chat.last_bot_message.text
    await user.send_text("/settings язык=auto")
    assert "Saved" in user.chat.last_bot_message.text


async def test_group_settings_are_per_chat_and_admin_only(bot_without_worker):
    admin, member = (
        bot_without_worker.create_user("Admin"),
        bot_without_worker.create_user("Member"),
    )
    group = bot_without_worker.create_group(member, admins=[admin])
    await member.send_text("/settings k=2", group)
    assert "Only admins" in group.last_bot_message.text
    await member.send_text("/settings", group)
    assert (await member.click_button("Wild", group)).alert
    await admin.click_button("Long", group)

    assert await get_job_options(bot_without_worker, member, group) == Options(max_tokens=200)
    assert await get_job_options(bot_without_worker, admin) == Options()


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(INPUT_FRAGMENTS) | st.text(max_size=3), max_size=10).map("".join))
def test_parse_settings_returns_valid_preferences_or_localized_refusal(raw_text):
    try:
        preferences = parse_settings(raw_text, Preferences())
    except Refusal as refusal:
        for t in map(Translator, LANGUAGES):
            assert render_refusal(t, refusal.reason, refusal.details) != t("refused")
    else:
        stored = Preferences.model_validate_json(preferences.model_dump_json())
        assert stored.options.method in ("smooth", "classic")
        assert stored.language in (None, *LANGUAGES)


@pytest.mark.parametrize(
    ("raw_text", "changed"),
    [
        ("стиль=сказка", {"style": "tale"}),
        ("Жанр: сказка на ночь, к 20", {"style": "bedtime", "top_k": 20}),
        ("стиль «Простой язык» язык английский", {"style": "simple"}),
        ("стиль = веселый", {"style": "funny"}),
        ("Детектив", {"style": "mystery"}),
        ("style=fairy tale length=120 tokens", {"style": "tale", "max_tokens": 120}),
        ("length=200 words best_of=1", {"max_tokens": 250, "best_of": 1}),
        ("длина=5 минут варианты=авто", {"max_tokens": 714}),
        ("склонять=нет длина=30 токенов", {"inflect": False, "max_tokens": 30}),
        ("Сбросить", {}),
    ],
)
def test_parse_settings_accepts_localized_aliases(raw_text, changed):
    assert parse_settings(raw_text, Preferences()).changed == changed


@pytest.mark.parametrize("language", LANGUAGES)
async def test_main_page_example_sets_displayed_length_and_level(bot_without_worker, language):
    user = bot_without_worker.create_user(language=language)
    await user.send_text("/settings")
    await user.send_text(user.chat.last_bot_message.get_entity_texts("code")[0])
    length_line, level_line = user.chat.last_bot_message.text.splitlines()[3:5]
    assert " 300 " in length_line and level_line.endswith("B1")


@pytest.mark.parametrize("language", LANGUAGES)
def test_parse_settings_accepts_menu_labels(language):
    t = Translator(language)
    main_page = t("settings-main", lambda0=1, top_k=1, max_tokens=10, words=8, style="", level="")
    _, length_label, _, lambda0_label, top_k_label = (
        main_page.text[span.start : span.end] for span in main_page.spans if span.style == "bold"
    )
    raw_text = (
        f"{lambda0_label}=1 {top_k_label}=20 {length_label}=30 method={t('option-method-classic')} "
    )
    raw_text += f"{t('option-level')}=b1 {t('option-best_of')}=2 "
    raw_text += f"{t('option-gap_fill')}=on {t('option-questions')}=3 "
    raw_text += f"{t('option-inflect')}=off {t('option-any_order')}=on {t('option-planned')}=on "
    raw_text += f"{t('option-style')}={t('option-style-simple')} "
    preferences = parse_settings(raw_text + f"language={t('own-name')}", Preferences())
    assert preferences.changed.keys() == OPTIONS.keys()
    assert preferences.language == language


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", [*OPTIONS, "language"])
def test_settings_refusal_uses_menu_labels_and_lists_only_valid_choices(language, name):
    with pytest.raises(Refusal) as exc_info:
        parse_settings(f"{name}=zzz", Preferences())
    t = Translator(language)
    text = str(render_refusal(t, exc_info.value.reason, exc_info.value.details))
    assert name not in text
    assert (str(t("setting-name", name="language")) in text) == (name == "language")
    if exc_info.value.reason == "bad-choice":
        for choice in text.partition(": ")[2].partition(".")[0].split(", "):
            parse_settings(f"{name}={choice}", Preferences())
