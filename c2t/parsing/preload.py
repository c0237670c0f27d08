"""Importing this module loads the dictionaries and patterns, for forked parsers to inherit."""

import gc

from c2t.parsing import parse_message

parse_message("Write a funny story about a cat with the words:\nran (v) - бежал\nowl - сова")
parse_message("Напиши смешную сказку про кота со словами сова, ключ")
parse_message("| umbrela (n); кни'га; карова; ёж м.")
parse_message("| taco; burrito; salsa")
gc.freeze()  # A GC pass in a forked child would trigger copy-on-write of every page.
