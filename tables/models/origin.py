from django.db import models


class Origin(models.Model):
    """The one row that says where this database belongs, and whether it may call out.

    A copy finds that it is somewhere else (`cutcard.ops.copies`).
    """

    id = models.IntegerField(primary_key=True)
    place = models.TextField()
    timeline = models.TextField()
    is_paused = models.BooleanField()
    resumed_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "Cutcard"
