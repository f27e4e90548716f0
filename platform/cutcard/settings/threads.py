"""The threads of a web process."""

from cutcard.settings.environment import matching

API_THREADS = int(matching("API_THREADS", "8", "[1-9][0-9]*", "a number from 1 up"))
SLIP_THREADS = 4
FEED_THREADS = 8
ADMIN_THREADS = 4
PORTAL_THREADS = 2
THREADS = API_THREADS + SLIP_THREADS + FEED_THREADS + ADMIN_THREADS + PORTAL_THREADS

# The requests that each pool of threads may have in hand. The next is answered BUSY.
REQUEST_QUEUE = int(matching("REQUEST_QUEUE", "500", "[1-9][0-9]{0,5}", "a number from 1 up"))
