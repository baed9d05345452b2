"""The local page behind `amr app`. It needs the `app` extra."""
