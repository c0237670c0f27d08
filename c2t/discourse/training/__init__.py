"""Training code for the pretrained discourse models. Generation does not import it."""
