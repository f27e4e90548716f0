"""Django's SQLite backend, with the version that Cutcard's SQL needs, and errors that tell an outage."""

from django.db.backends.sqlite3 import base, features
from django.db.utils import DatabaseErrorWrapper
from django.utils.functional import cached_property

from common.outages import ErrorWrapper


class DatabaseFeatures(features.DatabaseFeatures):
    minimum_database_version = (3, 35)  # for RETURNING


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = DatabaseFeatures

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return ErrorWrapper(self)
