"""A small model from a large one: the teacher's logits, and the student that learns from them."""
