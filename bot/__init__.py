"""The Telegram bot. It never imports torch: generation runs in worker processes."""
