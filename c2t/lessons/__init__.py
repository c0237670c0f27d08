"""Teaching material for a finished story: comprehension questions and gap-fill exercises."""
