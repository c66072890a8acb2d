"""What each reader of a feed has been given."""

from brain.core.feature import Feature
from brain.core.store.tables import Table


class Feeds(Feature):
    tables = (Table("feeds_seen", other="subject feed items"), Table("feeds_offered", other="subject feed items"))
