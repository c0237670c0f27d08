"""Per-language texts for calibrating quantization and for validating reduced precision."""

from c2t import languages

_SAMPLES_BY_LANGUAGE = {
    code: languages.load_toml(code, "samples.toml") for code in sorted(languages.CODES)
}
CALIBRATION_TEXTS: dict[str, list[str]] = {
    code: samples["calibration"] for code, samples in _SAMPLES_BY_LANGUAGE.items()
}
VALIDATION_TEXTS: dict[str, list[str]] = {
    code: samples["check"] for code, samples in _SAMPLES_BY_LANGUAGE.items()
}
