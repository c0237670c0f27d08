"""Russian words and phrases: how one can be read, and which forms it takes."""
