"""The operators' own read-only site. It mounts the back office's pages, narrowed to one operator."""
