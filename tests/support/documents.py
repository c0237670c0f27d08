"""File storage and download endpoints of the fake Bot API server."""

from aiohttp import web


class DocumentsMixin:
    """Mixin for `FakeBotApi` that implements `getFile` and file downloads."""

    def register_download_route(self, application):
        self._documents = []
        self._file_directory = None
        application.router.add_get(f"/file/bot{self.token}/documents/{{id}}", self._handle_download)

    def emulate_self_hosted_server(self, working_directory, *, local):
        """Store files on disk and serve none, as telegram-bot-api does. `local` is its --local."""
        self._file_directory, self._is_local = working_directory / self.token, local

    def upload_document(self, name, content):
        """Store `content` and return a Document object for `user.send_text("", document=...)`."""
        self._documents.append(content)
        return self._build_file_json(len(self._documents) - 1) | {"file_name": name}

    def _build_file_json(self, file_id):
        size = len(self._documents[file_id])
        return {"file_id": str(file_id), "file_unique_id": f"u{file_id}", "file_size": size}

    async def _getFile(self, params):
        file_path = f"documents/{params['file_id']}"
        if self._file_directory:
            path = self._file_directory / file_path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._documents[params["file_id"]])
            file_path = str(path) if self._is_local else file_path
        return self._build_file_json(params["file_id"]) | {"file_path": file_path}

    async def _handle_download(self, request):
        if self._file_directory:
            raise web.HTTPNotFound
        return web.Response(body=self._documents[int(request.match_info["id"])])
