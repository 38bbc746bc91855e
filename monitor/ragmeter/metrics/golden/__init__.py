"""The golden set: questions whose references are known."""
