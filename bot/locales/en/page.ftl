page-date = { $year }-{ $month }-{ $day }
page-label = Machine-written text
page-footer = Written by a language model with Collocation2Text. It is fiction, and may hold mistakes.
