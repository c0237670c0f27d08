"""English few-shot examples for the intent classifier, as (message, label). Model-written."""

INTENT_EXAMPLES = (
    ("My class is studying jobs, do you have a text for them?", "new"),
    ("two years ago I sold my house", "fiction"),
    ("it was over too quickly, not enough", "edit"),
    ("what is a meadow?", "define"),
    ("go ahead, now they should visit the king", "next"),
    ("Ben is actually called Sam", "name"),
    ("stop here, and let the witch lose", "end"),
    ("another story with Ben and his dog", "same"),
    ("get over, by chance, wooden spoon", "list"),
    ("I'd like to keep a copy", "file"),
    ("the bear must be friendly", "edit"),
    ("bad one, repeat", "retry"),
    ("can I use you with friends?", "chat"),
    ("erase that last piece", "undo"),
    ("generate a photo of him", "other"),
    ("name the story Green Hill", "title"),
    ("and so they came to the river", "fiction"),
    ("a whale who wants to fly, for a toddler", "new"),
)
