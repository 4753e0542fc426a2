"""An outcome's classes, each taken in turn as the event."""
