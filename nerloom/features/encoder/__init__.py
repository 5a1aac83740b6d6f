"""A frozen pretrained encoder, whose hidden states are a dense column. Only running it needs torch."""
