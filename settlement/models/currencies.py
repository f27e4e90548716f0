from decimal import Decimal
from fractions import Fraction

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from common import formats


class Currency(models.Model):
    code = models.CharField(
        _("code"),
        max_length=8,
        primary_key=True,
        validators=[RegexValidator(r"^[A-Z0-9]{2,8}\Z", _("Use 2 to 8 capital letters or digits."))],
    )
    decimals = models.PositiveSmallIntegerField(_("decimals"), default=2, validators=[MaxValueValidator(8)])
    multiplier = models.DecimalField(
        _("multiplier"),
        max_digits=15,
        decimal_places=8,
        default=1,
        validators=[MinValueValidator(Decimal("0.00000001"))],
        help_text=_("How much of this currency stands for one base unit in limits and guardrails."),
    )

    class Meta:
        verbose_name = _("currency")
        verbose_name_plural = _("currencies")
        constraints = [models.CheckConstraint(condition=Q(multiplier__gt=0), name="multiplier_is_positive")]

    def __str__(self) -> str:
        return self.code

    @property
    def scale(self) -> Fraction:
        """Return the number of minor units in one base unit."""
        return Fraction(self.multiplier) * Fraction(10) ** self.decimals

    @property
    def plain_multiplier(self) -> str:
        return f"{Decimal(self.multiplier).normalize():f}"

    def to_major_units(self, minor_units: int) -> Decimal:
        return Decimal(minor_units).scaleb(-self.decimals)

    def format(self, minor_units: int) -> str:
        """Format an amount in the reader's language."""
        return f"{formats.number(self.to_major_units(minor_units))} {self.code}"

    def format_for_log(self, minor_units: int) -> str:
        with translation.override(None):
            return self.format(minor_units)
