"""Views: functions that render a game state as message texts and keyboards."""
