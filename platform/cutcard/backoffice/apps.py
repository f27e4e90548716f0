from django.apps import apps
from django.contrib.admin.apps import AdminConfig
from django.db.models.signals import post_migrate


class BackOfficeConfig(AdminConfig):
    default_site = "cutcard.backoffice.site.BackOffice"

    def ready(self) -> None:
        from cutcard.backoffice import roles, users

        super().ready()
        users.replace_djangos_pages()
        post_migrate.connect(roles.keep_up_to_date, sender=apps.get_app_config("tables"))
