"""English prompt templates and few-shot examples for chat models."""

import re

from c2t.languages.prompt_templates import PromptTemplates

_FIRST_EXAMPLE = (
    "The ferry left at dawn. [strong wind] Anna went up on deck to watch the sunrise, although "
    "a strong wind was blowing. [straw hat] Before she could grab it, her straw hat flew off "
    "her head and over the rail. [...] She looked down and saw that it had caught on a rope "
    "just above the waves. [kind sailor] Luckily, a kind sailor came running and fished it out "
    "with a long hook. [dry land] Anna thanked him and held the hat with both hands until they "
    "reached dry land. [the end] She never wore it at sea again without tying it under her "
    "chin."
)
_FEW_SHOT_EXAMPLES = {
    "auto": (
        "I promised to bake a cake for the party. [old recipe] I found an old recipe in my "
        "mother's notebook and began to mix the eggs and flour. [run out of something] Halfway "
        "through, I saw that I had run out of sugar, and the shops were already closed. [next "
        "door; jar of honey] The woman next door had none either, but she lent me a jar of "
        "honey to use instead. [empty plate] The guests liked the cake so much that I came home "
        "with an empty plate. [the end] I have baked it with honey ever since, and I always "
        "save my neighbor a slice."
    ),
    "tale": (
        "Once upon a time, in a faraway kingdom, there lived a poor shepherd. [set someone "
        "free] One day he found a fairy caught in a thorn bush, and he set her free. [magic "
        "flute] In return she gave him a magic flute whose music could cure any sorrow. [royal "
        "castle; sad princess] So he took it to the royal castle and played for the sad "
        "princess until she laughed. [the end] The king gave him her hand, and they lived "
        "happily ever after."
    ),
    "bedtime": (
        "Evening came quietly to the meadow. [little rabbit] A little rabbit yawned a big "
        "sleepy yawn, but he could not find his teddy bear. [look for something] His mother "
        "smiled, took his paw, and helped him look for it. [soft blanket; good night] It was "
        "under his soft blanket, so she tucked them both in and whispered good night. [silver "
        "moon; the end] The silver moon shone gently through the window as he drifted off to "
        "sleep, snug and warm."
    ),
    "funny": (
        "Uncle Bob wanted to look young at the village fair. [cheap wig] He bought a cheap wig, "
        "which looked so much like a nest that a goose sat down on it. [lose one's head; pig "
        "pen] Poor Bob lost his head and ran three times around the pig pen, honking louder "
        'than the goose. [first prize] "What a marvelous hat!" cried the judges, and gave him '
        "first prize. [the end] Bob kept the ribbon, and the goose kept the wig."
    ),
    "mystery": (
        "The countess's ring vanished at midnight. [locked room] It had been lying in a locked "
        "room, and nobody but the countess had a key. [look into something] Inspector Gray came "
        "to look into the case, but every suspect had an alibi. [white feather; open window] "
        "His only clue was a white feather on the floor beneath the open window. [the end] He "
        "climbed the oak outside and found the ring in a magpie's nest, and the mystery was "
        "solved."
    ),
    "scifi": (
        "In the year 2450, the starship Vega was crossing the outer galaxy. [weak signal] Its "
        "computer picked up a weak signal from an icy planet, so the crew landed to search. "
        "[break down] In a crater they found an alien robot whose reactor had broken down. "
        "[spare battery; green light] The captain plugged in a spare battery, and a green light "
        "came on in its eyes. [way home; the end] In return it showed them a wormhole that "
        "made their way home a hundred years shorter."
    ),
    "news": (
        "The city library was closed on Tuesday, officials said. [burst pipe] According to the "
        "fire department, a burst pipe flooded the ground floor overnight. [call something off] "
        "Managers had to call off all events until the rooms are dry. [repair crew; serious "
        "damage] A repair crew stopped the leak before it did serious damage to the books. [the "
        "end] The building is expected to reopen soon."
    ),
    "simple": (
        "Ben has a dog. [red ball] They play with a red ball. [...] One day the ball is gone. "
        "[look for something] The dog looks for it. [tall tree] It is under a tall tree. "
        "[happy; best friend] Ben is happy and hugs his best friend. [the end] Then they go "
        "home."
    ),
}
_FUNNY_STYLE_KEYWORDS = (
    "accidentally, goat, pajamas, upside down, sneeze, pickle, by mistake, hiccup, banana peel, "
    "chicken, tickle, wig, jelly, backwards, snore, one sock, llama, spaghetti, tap dance, "
    "unfortunately, insisted, mustache, trombone, slippers, to this day"
)
_FILLER_WORDS = (
    "knew knowing felt feeling realized realizing wondered wondering sense reminder symbol "
    "testament newfound"
)

PROMPT_TEMPLATES = PromptTemplates(
    allowed_letters="a-zA-Zàáçèéêëíîïñóôöúü",
    words_per_token=0.8,
    words_per_minute=120,
    words_per_sentence=14,
    system_prompt="You are a skilled writer of very short stories that a whole family can read. "
    "In your stories each event follows from the one before.",
    long_system_prompt="You are a skilled writer of stories that a whole family can read. You "
    "write a story part by part, in plain prose with concrete events and some dialogue. Each "
    "event follows from the one before. Reply with the story's text only, with no title.",
    genre_by_style={
        "auto": "a short story",
        "tale": "a fairy tale, with magic and a happy ending,",
        "bedtime": "a calm, cozy bedtime story for a small child, with nothing frightening,",
        "funny": "a very funny, silly story with a punchline",
        "mystery": "a detective mystery, with a clue and a solution,",
        "scifi": "a science fiction story, set in the future among robots and starships,",
        "news": "a newspaper report, with no names, numbers or quotations except those given,",
        "simple": "a very easy story for beginners, in very short sentences and common words,",
    },
    first_few_shot_example=_FIRST_EXAMPLE,
    few_shot_examples=_FEW_SHOT_EXAMPLES,
    style_keywords={
        "tale": ("magic", "good fairy", "enchanted", "talking fox", "happily ever after"),
        "bedtime": ("softly", "cozy", "sleepy", "gently", "fall asleep"),
        "funny": _FUNNY_STYLE_KEYWORDS.split(", "),
        "mystery": ("detective", "clue", "suspicious", "footprint", "mystery solved"),
        "scifi": ("robot", "on Mars", "starship", "hologram", "alien", "galaxy"),
        "news": ("according to", "officials said", "local residents", "is expected to"),
    },
    write_instruction="Write {kind} of about {words} words{subject}.",
    subject=", about {subject}",
    continue_instruction="Continue this story for about {words} words, with the same characters.",
    ending_instruction="Bring it to an ending.",
    no_ending_instruction="Do not end the story yet.",
    names_instruction="Keep these names: {names}.",
    ordered_phrases_instruction="Use these phrases in this order: {phrases}.",
    unordered_phrases_instruction="Use these phrases in any order: {phrases}.",
    revision_instruction="The reader asks: {wish}",
    instruction_by_level={
        "A1": "Write for a beginner in English (level A1): only the simplest everyday words, and "
        "sentences of about 6 words.",
        "A2": "Write for an elementary learner of English (level A2): only simple everyday words, "
        "and sentences of about 9 words.",
        "B1": "Write for an intermediate learner of English (level B1): only common words, and "
        "sentences of about 12 words.",
        "B2": "Write for an upper-intermediate learner of English (level B2): no rare words, and "
        "sentences of about 15 words.",
        "C1": "Write for an advanced reader (level C1): varied vocabulary, and complex sentences "
        "of about 18 words.",
        "C2": "Write for an expert reader (level C2): rich, idiomatic vocabulary, and complex "
        "sentences of about 21 words.",
    },
    notes_instruction="Stay true to these facts: {notes}",
    sequel_instruction="It is a new adventure of the characters in these notes: {notes}",
    direction_instruction="Show this happening, in your own words: {direction}",
    quote_template='"{}"',
    part_of_speech_names={
        "noun": "as a noun",
        "verb": "as a verb",
        "adjective": "as an adjective",
        "adverb": "as an adverb",
    },
    sense_template='meaning "{}"',
    stage_instructions=(
        "Write only its first part, in which the main character meets a problem.",
        "Continue: the main character tries something, but it does not work yet.",
        "Continue: someone else offers an idea, and they talk it over.",
        "Continue: they go somewhere else and make a discovery.",
        "Continue: a small mistake makes the task harder.",
        "Continue: something from the beginning turns out to be useful.",
        "Continue: they get ready for one more try.",
        "Continue with the decisive attempt to solve the problem. Do not end the story yet.",
    ),
    news_stage_instructions=(
        "For now, report only what happened.",
        "Continue: explain what led to it.",
        "Continue: describe how it affects people.",
        "Continue: describe what is being done about it.",
    ),
    next_event_instruction="Continue with what happens right after that. Do not end it yet.",
    length_instruction="This part has about {words} words.",
    phrase_sentence_instruction="Write only the next sentence of the story. It must contain "
    "the phrase {phrase}.",
    ending_instruction_by_style={
        "auto": "Now write the ending, in one paragraph: show how it all turns out.",
        "bedtime": "Now write a calm ending, in one paragraph: all is well, and they fall asleep.",
        "news": "Now write the last paragraph: what is expected next.",
    },
    last_sentence_instruction_by_style={
        "auto": "Write only one last sentence, which closes the story.",
        "bedtime": "Write only one last, quiet sentence, about sleep.",
    },
    ending_control_tag="the end",
    title_instruction="Give this story a short title.",
    filler_words=_FILLER_WORDS.split(),
    conclusion_pattern=re.compile(
        r"\bfrom (?:that \w+|then) on|\bever (?:since|after)\b|\bin the end\b|\band so,|\bforever\b"
        r"|\bnever forg[oe]t|\b(?:years|days) to come|\bwas an? (?:\w+ )?success|\bvaluable lesson"
    ),
    resolution_pattern=re.compile(
        r"\b(?:fell|fast|sound) asleep|\bdrifted off|\bgood ?night\b|\bsweet dreams|\ball was well"
        r"|\bby the end of the|\b(?:mystery|case|problem) (?:was )?solved|\b(?:had )?learned that"
        r"|\bsafe and sound|\bsaved the day|\bnext adventure|\bwould always\b"
    ),
    calm_pattern=re.compile(
        r"sleep|\bslept\b|\bdream|\bdoz(?:ed|ing)|slumber|\bgood ?night|lullab"
    ),
    meta_commentary_pattern=re.compile(
        r"^\W*(?:sure|certainly|of course|okay)[,!]|^\W*here(?:'s| is| are)\b|^\W*(?:title|note):"
        r"|\b(?:the|this|our|my|short) (?:story|sentence|narrative) "
        r"(?:ends|ended|begins|continues|concludes|is about|uses|has|shows|teaches|takes place)"
        r"|^\W*the end\W*$|\bend of (?:the )?story|\bmoral of the|\bas an ai\b|language model"
        r"|\b(?:these|given|following|required) (?:phrases|words)\b|\bthe phrases?\b|\bword count"
        r"|\bi hope (?:you|this) (?:enjoy|like|help)|\blet me know if|\bthe reader\b"
        r"|\bi (?:can't|cannot) (?:write|help with|fulfill)|what happens next|to be continued"
        r"|\bmain character|\bpart of the story|^\W*(?:\d+\.\s*$|(?:part|chapter) \w+:)"
    ),
)
