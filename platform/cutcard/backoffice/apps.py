from importlib import import_module
from pkgutil import walk_packages

from django.apps import apps
from django.contrib.admin.apps import AdminConfig
from django.db.models.signals import post_migrate

from cutcard import backoffice


class BackOfficeConfig(AdminConfig):
    default_site = "cutcard.backoffice.site.BackOffice"

    def ready(self) -> None:
        from cutcard.backoffice.staff import accounts, roles

        super().ready()
        for module in walk_packages(backoffice.__path__, f"{backoffice.__name__}."):
            import_module(module.name)  # which registers its pages
        accounts.replace_djangos_pages()
        post_migrate.connect(roles.keep_up_to_date, sender=apps.get_app_config("tables"))
