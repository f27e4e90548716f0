from importlib import import_module
from pkgutil import iter_modules, walk_packages
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.admin.apps import AdminConfig
from django.db.models.signals import post_migrate

from cutcard import backoffice
from cutcard.backoffice.kit import templatetags


class BackOfficeConfig(AdminConfig):
    default_site = "cutcard.backoffice.site.BackOffice"

    def ready(self) -> None:
        from axes.signals import user_locked_out

        from cutcard.backoffice.staff import accounts, lockouts, roles

        super().ready()
        for module in walk_packages(backoffice.__path__, f"{backoffice.__name__}."):
            import_module(module.name)  # which registers its pages
        _add_template_tags()
        accounts.replace_djangos_pages()
        user_locked_out.connect(lockouts.log_password_lockout)
        post_migrate.connect(roles.keep_up_to_date, sender=apps.get_app_config("tables"))


def _add_template_tags() -> None:
    """Register the kit's template tags. The kit is not an app, so that no INSTALLED_APPS has to name it."""
    found = {
        each.name: f"{templatetags.__name__}.{each.name}" for each in iter_modules(templatetags.__path__)
    }
    engines: list[dict[str, Any]] = settings.TEMPLATES
    for engine in engines:
        if engine["BACKEND"].endswith(".DjangoTemplates"):
            options = engine.setdefault("OPTIONS", {})
            options["libraries"] = found | options.get("libraries", {})
