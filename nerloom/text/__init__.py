"""Tokens, sentences, Chinese words and parts of speech."""
