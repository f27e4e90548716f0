"""The threads of a web process."""

from cutcard.settings.environment import matching

API_THREADS = int(matching("API_THREADS", "8", "[1-9][0-9]*", "a number from 1 up"))
FEED_THREADS = 4
ADMIN_THREADS = 4
PORTAL_THREADS = 2
THREADS = API_THREADS + FEED_THREADS + ADMIN_THREADS + PORTAL_THREADS
