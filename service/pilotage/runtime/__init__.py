"""The real-time driver: asyncio, sockets and worker threads."""
