# Named sets of feature templates. `lower[-1] shape[0]` joins two columns at two offsets from the focus,
# `[-2..2]` slides a template along, and `list:*` stands for each column of that family.
# A template whose column a run does not have, such as `vector` without raw text, is left out.

words:
  memory_paper:
    - form[-2..2]
    - pos[-2..2]
    - corpus_chunk[-2..2]
    - lemma[-2..2]
    - corpus_pos[-2..2]
    - capitalised[-2..2]
    - all_capitals[-2..2]
    - inner_capital[-2..2]
    - has_digit[-2..2]
    - digit_and_letter[-2..2]
    - is_initial[-2..2]
    - lower_case[-2..2]
    - first_word[-2..2]
    - first_letter[-2..2]
    - last_letter1[-2..2]
    - last_letter2[-2..2]
    - last_letter3[-2..2]
  guess_pos:
    - lower[-1..1]
    - pos[-1..1]
    - shape[0]
    - suffix2[0]
  guess_chunk:
    - lower[0]
    - corpus_pos[-2..1]
  seed_bits:
    - seed:*[-2..2]
    - seen:*[-2..2]
  tag_window:
    - tag:*[-2..2]
  boosting_paper:
    - lower[-3..3]
    - pos[-3..3]
    - shape[-2..2]
    - prefix3[0]
    - suffix2[0]
    - suffix3[0]
    - suffix4[0]
  conjunctions:
    - lower[-2..1] lower[-1..2]
    - pos[-2..1] pos[-1..2]
    - shape[-1..0] shape[0..1]
  list_marks:
    - listed:*[-1..1]
  local:
    - form[0]
    - lower[-2..2]
    - shape[-2..2]
    - length[0] shape[0]
    - prefix1[0]
    - prefix2[0]
    - prefix3[0]
    - prefix4[0]
    - prefix5[0]
    - suffix1[0]
    - suffix2[-1..1]
    - suffix3[-1..1]
    - suffix4[0]
    - suffix5[0]
    - lower[-1..0] lower[0..1]
    - lower[-1] lower[1]
    - shape[-2..0] shape[-1..1] shape[0..2]
    - first_word[0] shape[0]
    - lower[-1] shape[0]
    - shape[0] lower[1]
    - capitals_sentence[0] shape[0]
  document:
    - case_elsewhere[-1..1] shape[-1..1]
    - case_elsewhere[0] first_word[0] capitals_sentence[0] case[0]
    - sentence_number[0] shape[0]
    - first_before[0]
    - first_after[0]
    - first_in_document[0] shape[0]
  known_words:
    - usual_tag[-1..1]
  name_lists:
    - list:*[0] shape[0]
    - listed:*[-1..1]
  word_vectors:
    - vector[-2..2]
    - cluster:*[-1..1]
    - case_ratio[0] shape[0]
  word_clusters:
    - cluster:*[-1..1]
    - case_ratio[0] shape[0]
  encoder:
    - encoder[0]
  other_mentions:
    - word_majority:*[-1..1]
    - surest_mention:*[0]
    - surest_mention:*[0] case[0]
    - entity_majority:*[0]
    - longer_majority:*[0]
    - context_majority:*[0]
    - entity_before:*[0] shape[0]
    - entity_after:*[0] shape[0]
  other_layers:
    - inner_tag:*[-1..1] tag:*[-1..1]

# For scripts tagged by character. A set that is not listed here is the same as above.
characters:
  memory_paper:
    - form[-2..2]
    - word_pos[-2..2]
    - word[-1..1]
    - shape[-1..1]
  boosting_paper:
    - form[-3..3]
    - word_pos[-3..3]
  conjunctions:
    - form[-3..2] form[-2..3]
    - word_pos[-3..2] word_pos[-2..3]
  local:
    - character[-3..3]
    - character[-2..1] character[-1..2]
    - character[-1] character[1]
    - shape[-1] shape[0] shape[1]
    - word[0] word_position[0]
    - word_pos[-2..2]
    - word_pos[-1..0] word_pos[0..1]
    - character[0] word_pos[0]
    - word_before[0] word_position[0]
    - word_after[0] word_position[0]
  document: []
  known_words: []
  name_lists:
    - list:*[0]
    - listed:*[-1..1]
    - listed:*[0] word_pos[0]
  word_vectors:
    - cluster:*[-1..1]
