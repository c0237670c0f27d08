"""Story games: `rules` holds the logic, `views` renders it, `controller` binds both to a chat."""
