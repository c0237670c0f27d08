"""Content filters for family-safe stories. The blocklists are in each language's package.

`check_request_safety(storyline)` rejects an unsafe request before generation.
`request_classifier` has the prompt and threshold with which the causal LM checks it again.
`OutputFilter(language, storyline, style)` checks generated text token by token.
`is_obscene(text)` checks user input before the bot echoes it.
"""

from c2t.safety.input_filter import check_request_safety, is_obscene, is_safe_phrase
from c2t.safety.output_filter import OutputFilter

__all__ = ["OutputFilter", "check_request_safety", "is_obscene", "is_safe_phrase"]
