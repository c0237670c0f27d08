"""Tests of file downloads from a self-hosted Bot API server, which stores files on disk."""

import pytest


async def send_list(harness, language="en"):
    user = harness.create_user(language=language)
    document = harness.telegram.upload_document("words.txt", b"old fence\nmilk\n")
    await user.send_text("", document=document)
    return user.chat.last_bot_message.text


@pytest.mark.parametrize(("local", "is_mounted"), [(True, False), (True, True), (False, True)])
async def test_file_is_read_from_server_directory(
    make_bot_harness, empty_redis_url, tmp_path, local, is_mounted
):
    async def get_file_then_move_directory(params):
        file = await get_file(params)
        (tmp_path / "server").rename(tmp_path / "mount")
        return file

    settings = {"telegram_files_dir": tmp_path / "mount"} if is_mounted else {}
    harness = await make_bot_harness(empty_redis_url, **settings)
    harness.telegram.emulate_self_hosted_server(tmp_path / "server", local=local)
    if is_mounted:
        get_file, harness.telegram._getFile = (
            harness.telegram._getFile,
            get_file_then_move_directory,
        )
    await send_list(harness)
    (job,) = await harness.get_job_payloads()
    assert job.passages[0].storyline.phrases == ("old fence", "milk")


@pytest.mark.parametrize(("language", "expected_text"), [("en", "Paste"), ("ru", "Вставьте")])
async def test_inaccessible_file_is_reported_as_permanent(
    bot_without_worker, tmp_path, caplog, language, expected_text
):
    bot_without_worker.telegram.emulate_self_hosted_server(tmp_path, local=False)
    assert expected_text in await send_list(bot_without_worker, language)
    assert "C2T_TELEGRAM_FILES_DIR" in caplog.text


@pytest.mark.parametrize("relative_path", ["other.txt", "{token}/../other.txt", "{token}/missing"])
async def test_only_files_in_bot_directory_are_read(
    bot_without_worker, tmp_path, caplog, relative_path
):
    async def get_file(_):
        path = tmp_path / relative_path.format(token=telegram.token)
        return {"file_id": "0", "file_unique_id": "0", "file_path": str(path)}

    telegram = bot_without_worker.telegram
    telegram._getFile = get_file
    (tmp_path / telegram.token).mkdir()
    (tmp_path / "other.txt").write_text("old fence\nmilk\n")
    assert "Paste" in await send_list(bot_without_worker)
    assert telegram.token not in caplog.text
