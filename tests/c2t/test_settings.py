import pytest

from bot.settings import BotSettings
from c2t import SettingsError
from c2t.settings import Settings
from worker.jobs.settings import ServiceSettings


@pytest.fixture
def dotenv_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


def test_dotenv_ignores_bom_crlf_and_whitespace(dotenv_file):
    dotenv_file.write_bytes(
        "\ufeffC2T_LANGUAGES = EN , ru \r\n\r\n C2T_DEVICE= CPU \r\nC2T_BATCH=\r\n".encode()
    )
    settings = Settings.load()
    assert (settings.languages, settings.device, settings.batch) == (("en", "ru"), "cpu", None)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1251"])
def test_non_utf8_dotenv_raises_settings_error(dotenv_file, encoding):
    dotenv_file.write_bytes("C2T_DEVICE=cpu\nC2T_RU_LM=модель\n".encode(encoding))
    with pytest.raises(SettingsError, match="not UTF-8"):
        Settings.load()


@pytest.mark.parametrize("name", ["C2T_DEVICE", "C2T_PRECISION", "C2T_LANGUAGES", "C2T_BATCH"])
def test_invalid_setting_raises_single_line_error_with_name(monkeypatch, name):
    monkeypatch.setenv(name, "wrong")
    with pytest.raises(SettingsError, match=f"^{name}: [^\n]+$"):
        Settings.load()


@pytest.mark.parametrize("padded_template", ["{}\r", " {} ", "\xa0{}\t"])
def test_environment_values_are_stripped(monkeypatch, padded_template):
    variables = {"DATA_DIR": "data", "EN_LM": "a/b", "BATCH": 2, "WHOLE_TEXT": "on", "RU_LM": ""}
    loaded_settings = []
    for template in ("{}", padded_template):
        for name, value in variables.items():
            monkeypatch.setenv(f"C2T_{name}", template.format(value))
        loaded_settings.append(Settings.load())
    assert loaded_settings[0] == loaded_settings[1]


def test_unreadable_dotenv_raises_settings_error(dotenv_file, monkeypatch):
    def raise_permission_error(_):
        raise PermissionError(13, "Permission denied")

    dotenv_file.touch()
    # Mocked, because file permissions do not apply to root.
    monkeypatch.setattr(type(dotenv_file), "read_bytes", raise_permission_error)
    with pytest.raises(SettingsError, match=r"\.env: Permission denied"):
        Settings.load()


@pytest.mark.parametrize(
    "line",
    [
        "C2T_LANGUAGES: secret",
        "C2T_LANGUAGES secret",
        "set C2T_LANGUAGES=secret",
        'C2T_LANGUAGES="secret',
        "C2T_LANGUAGE=secret",
        "c2t-languages=secret",
        "С2Т_LANGUAGES=secret",
        "\ufeffC2T_LANGUAGES=secret",
    ],
)
def test_malformed_dotenv_line_error_names_setting_and_omits_value(dotenv_file, line):
    dotenv_file.write_text(f"C2T_BATCH=2\n{line}\n", "utf-8")
    with pytest.raises(SettingsError, match=r"^\.env: .*C2T_LANGUAGES") as error_info:
        Settings.load()
    assert "secret" not in str(error_info.value)


@pytest.mark.parametrize("settings_class", [Settings, ServiceSettings, BotSettings])
def test_dotenv_ignores_variables_of_other_programs(dotenv_file, settings_class):
    prefixed_lines = "".join(f"C2T_{name.upper()}=\n" for name in BotSettings.model_fields)
    unprefixed_lines = "".join(f"{name.upper()}=b\n" for name in BotSettings.model_fields)
    dotenv_file.write_text(
        f"{prefixed_lines}{unprefixed_lines}HF_TOKEN=a\nPORT: 80\n# C2T_BATCH: 2\n", "utf-8"
    )
    assert settings_class.load().batch is None
