"""Game rules, with no I/O: `state_machine.apply_event` maps (state, event) to (state, effects)."""
