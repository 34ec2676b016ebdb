"""The entry functions. Each is a short walk along the same way."""
