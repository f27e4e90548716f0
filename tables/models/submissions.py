from django.db import models


class Submission(models.Model):
    """A staff form that has been sent, kept so that sending it again does nothing more."""

    digest = models.CharField(max_length=64, primary_key=True, help_text="Of the form's key and its sender.")
    at = models.DateTimeField(db_index=True)
    #: It can hold a token, so it is encrypted with the form's key, which is not stored. Empty until done.
    answer = models.TextField(default="")

    def __str__(self) -> str:
        return f"Form sent at {self.at}"
