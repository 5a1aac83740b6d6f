"""A frozen pretrained encoder, whose hidden states are a dense column. Only exporting it needs torch."""
